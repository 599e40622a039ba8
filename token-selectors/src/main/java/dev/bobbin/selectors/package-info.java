@NullMarked
package dev.bobbin.selectors;

import org.jspecify.annotations.NullMarked;
