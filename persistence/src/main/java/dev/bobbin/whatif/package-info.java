/** Runs recorded work again on a changed cluster, and compares. */
@NullMarked
package dev.bobbin.whatif;

import org.jspecify.annotations.NullMarked;
