@NullMarked
package dev.bobbin.gateway.audit;

import org.jspecify.annotations.NullMarked;
