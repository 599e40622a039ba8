@NullMarked
package dev.bobbin.cli.client;

import org.jspecify.annotations.NullMarked;
