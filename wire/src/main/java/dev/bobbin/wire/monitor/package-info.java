@NullMarked
package dev.bobbin.wire.monitor;

import org.jspecify.annotations.NullMarked;
