@NullMarked
package dev.bobbin.replay;

import org.jspecify.annotations.NullMarked;
