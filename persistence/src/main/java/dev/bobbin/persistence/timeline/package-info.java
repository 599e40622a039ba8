@NullMarked
package dev.bobbin.persistence.timeline;

import org.jspecify.annotations.NullMarked;
