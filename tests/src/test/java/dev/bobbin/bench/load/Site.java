package dev.bobbin.bench.load;

import java.util.List;
import java.util.Map;

/**
 * What the simulated nodes and masters of one load have in common.
 *
 * @param bobbin whether they behave as Bobbin's worker, or as a stock NodeManager
 */
record Site(
    Loop loop,
    Managers managers,
    boolean bobbin,
    Tally tally,
    List<SimulatedNode> nodes,
    Map<String, SimulatedNode> byHost,
    UsageWrites usage) {}
