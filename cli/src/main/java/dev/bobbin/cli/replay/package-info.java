@NullMarked
package dev.bobbin.cli.replay;

import org.jspecify.annotations.NullMarked;
