@NullMarked
package dev.bobbin.gateway.replay;

import org.jspecify.annotations.NullMarked;
