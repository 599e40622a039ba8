package dev.bobbin.node;

import dev.bobbin.entity.Reply;

/**
 * What the scheduler is told about a node.
 *
 * @param version counts the node's events
 * @param usable whether new containers may go there
 * @param registeredAt changes whenever the worker registers, after which its containers are checked
 */
public record NodeView(
    long version,
    NodeInfo info,
    NodePhase phase,
    boolean usable,
    String health,
    long changedAt,
    long registeredAt,
    long drainDeadline)
    implements Reply {}
