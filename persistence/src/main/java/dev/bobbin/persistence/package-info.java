@NullMarked
package dev.bobbin.persistence;

import org.jspecify.annotations.NullMarked;
