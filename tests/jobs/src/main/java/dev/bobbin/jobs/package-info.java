@NullMarked
package dev.bobbin.jobs;

import org.jspecify.annotations.NullMarked;
