@NullMarked
package dev.bobbin.worker.auxiliary;

import org.jspecify.annotations.NullMarked;
