@NullMarked
package dev.bobbin.cli.master;

import org.jspecify.annotations.NullMarked;
