@NullMarked
package dev.bobbin.worker.localize;

import org.jspecify.annotations.NullMarked;
