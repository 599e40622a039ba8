@NullMarked
package dev.bobbin.cli.time;

import org.jspecify.annotations.NullMarked;
