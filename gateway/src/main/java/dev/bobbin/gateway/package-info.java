@NullMarked
package dev.bobbin.gateway;

import org.jspecify.annotations.NullMarked;
