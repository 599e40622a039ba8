@NullMarked
package dev.bobbin.model;

import org.jspecify.annotations.NullMarked;
