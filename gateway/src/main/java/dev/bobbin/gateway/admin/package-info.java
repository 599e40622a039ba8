@NullMarked
package dev.bobbin.gateway.admin;

import org.jspecify.annotations.NullMarked;
