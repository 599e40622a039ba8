@NullMarked
package dev.bobbin.worker.store;

import org.jspecify.annotations.NullMarked;
