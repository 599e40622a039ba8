@NullMarked
package dev.bobbin.cli.text;

import org.jspecify.annotations.NullMarked;
