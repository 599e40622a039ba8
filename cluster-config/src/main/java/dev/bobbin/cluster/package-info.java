@NullMarked
package dev.bobbin.cluster;

import org.jspecify.annotations.NullMarked;
