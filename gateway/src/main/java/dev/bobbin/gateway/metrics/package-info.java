@NullMarked
package dev.bobbin.gateway.metrics;

import org.jspecify.annotations.NullMarked;
