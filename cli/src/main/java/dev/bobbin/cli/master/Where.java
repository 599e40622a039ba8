package dev.bobbin.cli.master;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Placing;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.settings.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.pb.PlacementConstraintToProtoConverter;
import org.apache.hadoop.yarn.api.records.NodeAttributeOpCode;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.apache.hadoop.yarn.api.resource.PlacementConstraints;
import org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceRequestProto;
import org.apache.hadoop.yarn.proto.YarnProtos.SchedulingRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;
import org.jspecify.annotations.Nullable;

/**
 * Where a job's containers should run. It is sent as bare rows, which the scheduler expands.
 *
 * @param attributes that a node must have
 */
public record Where(
    @Nullable String host,
    @Nullable String rack,
    boolean strict,
    Closeness closeness,
    Map<String, String> attributes) {
  private static final PriorityProto PRIORITY = PriorityProto.newBuilder().setPriority(1).build();
  private static final long REQUEST_ID = -1;
  private static final String TAG = "task";

  /** How the containers stand to each other. */
  public enum Closeness {
    ANY,
    SPREAD,
    PACK
  }

  /** A job in format 1 lacks these. */
  public Where {
    closeness = requireNonNullElse(closeness, Closeness.ANY);
    attributes = requireNonNullElse(attributes, Map.of());
  }

  public Where checked() {
    if (strict && host == null && rack == null) {
      throw new SetupException("--strict needs --host or --rack.");
    }
    if (host != null && !host.matches("[\\w.:-]{1,255}")) {
      throw new SetupException("--host takes a host name, not \"%s\".".formatted(host));
    }
    return new Where(
        host,
        rack == null || rack.startsWith("/") ? rack : "/" + rack,
        strict,
        closeness,
        attributes);
  }

  /**
   * With a host outside the rack, each row counts, so the rows must be sent again after a grant.
   */
  boolean mayOverAsk() {
    return host != null && rack != null;
  }

  void ask(AllocateRequestProto.Builder call, ResourceProto size, int count) {
    List<String> names = Stream.of(host, rack).filter(Objects::nonNull).toList();
    for (String name : names.isEmpty() ? List.of(ResourceRequest.ANY) : names) {
      call.addAsk(
          ResourceRequestProto.newBuilder()
              .setPriority(PRIORITY)
              .setAllocationRequestId(REQUEST_ID)
              .setResourceName(name)
              .setCapability(size)
              .setNumContainers(count)
              .setRelaxLocality(!strict));
    }
    if (closeness == Closeness.ANY && attributes.isEmpty()) {
      return;
    }
    List<AbstractConstraint> all = new ArrayList<>();
    attributes.forEach(
        (name, value) ->
            all.add(
                name.contains("/")
                    ? has(name, value)
                    : PlacementConstraints.or(
                        has(NodeInfo.CENTRAL + name, value), has(NodeInfo.OWN + name, value))));
    if (closeness == Closeness.SPREAD) {
      all.add(
          PlacementConstraints.targetNotIn(
              PlacementConstraints.NODE, PlacementTargets.allocationTag(TAG)));
    }
    // Without a sizing, it constrains the rows above.
    SchedulingRequestProto.Builder terms =
        call.addSchedulingRequestsBuilder()
            .setPriority(PRIORITY)
            .setAllocationRequestId(REQUEST_ID)
            .addAllocationTags(closeness == Closeness.PACK ? Placing.PACK_TAG : TAG);
    if (!all.isEmpty()) {
      terms.setPlacementConstraint(
          new PlacementConstraintToProtoConverter(
                  PlacementConstraints.and(all.toArray(AbstractConstraint[]::new)).build())
              .convert());
    }
  }

  private static AbstractConstraint has(String name, String value) {
    return PlacementConstraints.targetNodeAttribute(
        PlacementConstraints.NODE,
        NodeAttributeOpCode.EQ,
        PlacementTargets.nodeAttribute(name, value));
  }
}
