@NullMarked
package dev.bobbin.gateway.rest;

import org.jspecify.annotations.NullMarked;
