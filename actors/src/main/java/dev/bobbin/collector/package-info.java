@NullMarked
package dev.bobbin.collector;

import org.jspecify.annotations.NullMarked;
