/** Reads the queue files of both of YARN's schedulers into the one model. */
@NullMarked
package dev.bobbin.cluster.queues;

import org.jspecify.annotations.NullMarked;
