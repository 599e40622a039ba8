@NullMarked
package dev.bobbin.gateway.apps;

import org.jspecify.annotations.NullMarked;
