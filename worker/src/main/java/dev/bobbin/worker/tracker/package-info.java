@NullMarked
package dev.bobbin.worker.tracker;

import org.jspecify.annotations.NullMarked;
