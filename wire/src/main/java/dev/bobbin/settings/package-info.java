@NullMarked
package dev.bobbin.settings;

import org.jspecify.annotations.NullMarked;
