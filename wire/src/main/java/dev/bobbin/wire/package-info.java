@NullMarked
package dev.bobbin.wire;

import org.jspecify.annotations.NullMarked;
