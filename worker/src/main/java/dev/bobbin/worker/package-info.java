@NullMarked
package dev.bobbin.worker;

import org.jspecify.annotations.NullMarked;
