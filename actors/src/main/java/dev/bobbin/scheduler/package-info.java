@NullMarked
package dev.bobbin.scheduler;

import org.jspecify.annotations.NullMarked;
