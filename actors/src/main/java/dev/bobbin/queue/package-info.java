@NullMarked
package dev.bobbin.queue;

import org.jspecify.annotations.NullMarked;
