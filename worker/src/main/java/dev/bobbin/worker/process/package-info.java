@NullMarked
package dev.bobbin.worker.process;

import org.jspecify.annotations.NullMarked;
