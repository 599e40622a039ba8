@NullMarked
package dev.bobbin.gateway.pages;

import org.jspecify.annotations.NullMarked;
