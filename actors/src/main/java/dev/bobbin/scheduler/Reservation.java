package dev.bobbin.scheduler;

import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import org.jspecify.annotations.Nullable;

/**
 * Room held back from smaller requests until a large one fits.
 *
 * @param node null if the request waits for room in its queue, not on a node
 * @param freeAtStart shows, at the deadline, whether the wait is getting anywhere
 */
record Reservation(
    RequestKey key,
    Resources size,
    @Nullable NodeSlot node,
    Resources freeAtStart,
    long deadline) {}
