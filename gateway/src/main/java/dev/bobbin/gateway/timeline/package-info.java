@NullMarked
package dev.bobbin.gateway.timeline;

import org.jspecify.annotations.NullMarked;
