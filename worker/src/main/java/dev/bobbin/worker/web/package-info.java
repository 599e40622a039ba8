@NullMarked
package dev.bobbin.worker.web;

import org.jspecify.annotations.NullMarked;
