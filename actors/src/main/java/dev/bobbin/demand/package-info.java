@NullMarked
package dev.bobbin.demand;

import org.jspecify.annotations.NullMarked;
