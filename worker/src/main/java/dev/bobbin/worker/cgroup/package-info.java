@NullMarked
package dev.bobbin.worker.cgroup;

import org.jspecify.annotations.NullMarked;
