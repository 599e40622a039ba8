@NullMarked
package dev.bobbin.attempt;

import org.jspecify.annotations.NullMarked;
