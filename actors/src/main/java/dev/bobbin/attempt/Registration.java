package dev.bobbin.attempt;

import dev.bobbin.demand.Allocation;
import dev.bobbin.entity.Reply;
import dev.bobbin.model.Resources;
import java.util.List;

/** The answer to a master that registers. */
public record Registration(
    AttemptSpec spec, String queue, Resources maximum, List<Allocation> inherited)
    implements Reply {}
