package dev.bobbin.protocol;

import dev.bobbin.demand.Allocation;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Usage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an attempt tells its application.
 *
 * @param revision grows with each change that the application must hear of
 * @param moves how many of the application's moves it has followed
 * @param survivors containers that it keeps for the next attempt
 * @param nodes those that it was granted, with how many of its containers have run to an end on
 *     each
 * @param settled it has ended and holds no container, so {@code usage} and {@code nodes} are final
 */
public record AttemptReport(
    AttemptId id,
    int revision,
    int moves,
    AttemptPhase phase,
    long startedAt,
    long launchedAt,
    @Nullable Allocation master,
    @Nullable MasterAddress address,
    @Nullable Outcome outcome,
    List<Allocation> survivors,
    boolean settled,
    Usage usage,
    Map<NodeId, Integer> nodes) {}
