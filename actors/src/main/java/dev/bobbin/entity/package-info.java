@NullMarked
package dev.bobbin.entity;

import org.jspecify.annotations.NullMarked;
