@NullMarked
package dev.bobbin.gateway.tokens;

import org.jspecify.annotations.NullMarked;
