@NullMarked
package dev.bobbin.gateway.access;

import org.jspecify.annotations.NullMarked;
