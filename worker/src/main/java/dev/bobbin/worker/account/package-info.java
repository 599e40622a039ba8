@NullMarked
package dev.bobbin.worker.account;

import org.jspecify.annotations.NullMarked;
