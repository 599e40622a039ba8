@NullMarked
package dev.bobbin.gateway.web;

import org.jspecify.annotations.NullMarked;
