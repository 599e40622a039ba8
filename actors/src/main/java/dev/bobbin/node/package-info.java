@NullMarked
package dev.bobbin.node;

import org.jspecify.annotations.NullMarked;
