/** The commands that users run in their containers. */
@NullMarked
package dev.bobbin.worker.exec;

import org.jspecify.annotations.NullMarked;
