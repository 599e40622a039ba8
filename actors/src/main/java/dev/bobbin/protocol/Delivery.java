package dev.bobbin.protocol;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The answer to an allocate call.
 *
 * @param tags of the requests that {@code granted} serves
 * @param newNodes nodes for which the master needs an NM token
 */
public record Delivery(
    int responseId,
    String user,
    int priority,
    List<Allocation> granted,
    List<Exit> ended,
    List<Resize.Done> resized,
    List<Resize.Refused> notResized,
    List<NodeId> newNodes,
    List<NodeView> changedNodes,
    Resources headroom,
    int clusterNodes,
    List<Allocation> warned,
    @Nullable CollectorData collector,
    @Nullable LogPatterns logPatterns,
    Map<RequestKey, List<String>> tags)
    implements Reply {}
