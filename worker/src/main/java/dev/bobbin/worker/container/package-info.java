@NullMarked
package dev.bobbin.worker.container;

import org.jspecify.annotations.NullMarked;
