@NullMarked
package dev.bobbin.worker.logs;

import org.jspecify.annotations.NullMarked;
