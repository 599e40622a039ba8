package dev.bobbin.scheduler;

import dev.bobbin.app.Placement;
import dev.bobbin.demand.Ask;
import dev.bobbin.entity.Reply;
import java.util.List;

/** A submission's queue, priority, master request and lifetime, as they will apply. */
public record Placed(Placement placement, List<Ask> masterAsks, long lifetimeMs) implements Reply {}
