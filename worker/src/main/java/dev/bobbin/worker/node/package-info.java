@NullMarked
package dev.bobbin.worker.node;

import org.jspecify.annotations.NullMarked;
