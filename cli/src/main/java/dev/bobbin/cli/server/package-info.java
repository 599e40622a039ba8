@NullMarked
package dev.bobbin.cli.server;

import org.jspecify.annotations.NullMarked;
