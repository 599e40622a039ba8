@NullMarked
package dev.bobbin.worker.rpc;

import org.jspecify.annotations.NullMarked;
