package dev.bobbin.protocol;

import dev.bobbin.demand.Ask;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Reply;
import java.util.List;

/**
 * A submission's queue, priority, master request and lifetime, as they will apply.
 *
 * @param epoch the scheduler's, which saves the first attempt from asking for it
 */
public record Placed(QueuePosition placement, List<Ask> masterAsks, long lifetimeMs, long epoch)
    implements Reply {}
