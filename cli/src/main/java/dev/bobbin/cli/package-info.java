@NullMarked
package dev.bobbin.cli;

import org.jspecify.annotations.NullMarked;
