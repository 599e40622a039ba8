@NullMarked
package dev.bobbin.gateway.logs;

import org.jspecify.annotations.NullMarked;
