@NullMarked
package dev.bobbin.app;

import org.jspecify.annotations.NullMarked;
