@NullMarked
package dev.bobbin.wire.logs;

import org.jspecify.annotations.NullMarked;
