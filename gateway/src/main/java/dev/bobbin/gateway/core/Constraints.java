package dev.bobbin.gateway.core;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Constraint;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.NodeInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.CompositePlacementConstraintProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeAttributeOpCodeProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PlacementConstraintProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PlacementConstraintTargetProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceRequestProto;
import org.apache.hadoop.yarn.proto.YarnProtos.SchedulingRequestProto;
import org.apache.hadoop.yarn.proto.YarnProtos.SimplePlacementConstraintProto;

/** Converts YARN's placement constraints and scheduling requests. */
public final class Constraints {
  private static final int MAX_DEPTH = 10;
  private static final int MAX_BYTES = 4096;
  private static final String PARTITION = "yarn_node_partition/";

  private Constraints() {}

  public static RequestKey keyOf(SchedulingRequestProto request) {
    return new RequestKey(request.getPriority().getPriority(), request.getAllocationRequestId());
  }

  /**
   * The row that stands for its containers. One without a sizing only constrains the rows of its
   * key.
   */
  public static Optional<ResourceRequestProto> rowOf(SchedulingRequestProto request) {
    if (!request.hasResourceSizing()) {
      return Optional.empty();
    }
    ResourceRequestProto.Builder row =
        ResourceRequestProto.newBuilder()
            .setResourceName(Ask.ANY)
            .setPriority(request.getPriority())
            .setAllocationRequestId(request.getAllocationRequestId())
            .setExecutionTypeRequest(request.getExecutionType())
            .setNumContainers(request.getResourceSizing().getNumAllocations())
            .setCapability(request.getResourceSizing().getResources());
    partitionsIn(request.getPlacementConstraint())
        .findFirst()
        .ifPresent(row::setNodeLabelExpression);
    return Optional.of(row.build());
  }

  /** {@code constraint} may be the empty one. */
  public static Placing placing(List<String> tags, PlacementConstraintProto constraint)
      throws YarnException {
    long bytes =
        constraint.getSerializedSize() + tags.stream().mapToLong(tag -> tag.length() + 1L).sum();
    if (bytes > MAX_BYTES) {
      throw new InvalidResourceRequestException(
          "A request's tags and constraint have %d bytes, over the limit of %d."
              .formatted(bytes, MAX_BYTES));
    }
    if (partitionsIn(constraint).distinct().count() > 1) {
      throw Refusals.unsupported("a placement constraint with several partitions");
    }
    return new Placing(
        List.copyOf(new TreeSet<>(tags)),
        constraint.getSerializedSize() == 0 ? null : of(constraint, 0));
  }

  private static Stream<String> partitionsIn(PlacementConstraintProto constraint) {
    return Stream.concat(
        constraint.getSimpleConstraint().getTargetExpressionsList().stream()
            .filter(target -> target.getTargetKey().equals(PARTITION))
            .flatMap(target -> target.getTargetValuesList().stream()),
        constraint.getCompositeConstraint().getChildConstraintsList().stream()
            .flatMap(Constraints::partitionsIn));
  }

  private static Constraint of(PlacementConstraintProto constraint, int depth)
      throws YarnException {
    if (depth > MAX_DEPTH) {
      throw new InvalidResourceRequestException(
          "A placement constraint is nested more than %d deep.".formatted(MAX_DEPTH));
    }
    List<Constraint> parts = new ArrayList<>();
    if (constraint.hasSimpleConstraint()) {
      for (PlacementConstraintTargetProto target :
          constraint.getSimpleConstraint().getTargetExpressionsList()) {
        if (!target.getTargetKey().equals(PARTITION)) {
          parts.add(of(constraint.getSimpleConstraint(), target));
        }
      }
      return Constraint.of(Constraint.Op.ALL, parts);
    }
    CompositePlacementConstraintProto composite = constraint.getCompositeConstraint();
    if (composite.getCompositeType()
        == CompositePlacementConstraintProto.CompositeType.DELAYED_OR) {
      throw Refusals.unsupported("placement constraints with DELAYED_OR");
    }
    for (PlacementConstraintProto child : composite.getChildConstraintsList()) {
      parts.add(of(child, depth + 1));
    }
    return Constraint.of(
        composite.getCompositeType() == CompositePlacementConstraintProto.CompositeType.OR
            ? Constraint.Op.ANY
            : Constraint.Op.ALL,
        parts);
  }

  private static Constraint of(
      SimplePlacementConstraintProto simple, PlacementConstraintTargetProto target)
      throws YarnException {
    String key = target.getTargetKey();
    List<String> values = List.copyOf(target.getTargetValuesList());
    if (target.getTargetType() == PlacementConstraintTargetProto.TargetType.NODE_ATTRIBUTE) {
      boolean equal =
          simple.getAttributeOpCode() != NodeAttributeOpCodeProto.NE
              && !(simple.hasMaxCardinality() && simple.getMaxCardinality() == 0);
      return Constraint.attribute(key.contains("/") ? key : NodeInfo.CENTRAL + key, equal, values);
    }
    boolean perRack = simple.getScope().equalsIgnoreCase("rack");
    if (target.getTargetType() != PlacementConstraintTargetProto.TargetType.ALLOCATION_TAG
        || values.isEmpty()
        || !(perRack || simple.getScope().equalsIgnoreCase("node"))) {
      throw Refusals.unsupported(
          "a placement constraint that counts anything but named tags on a node or a rack");
    }
    Constraint.Whose whose =
        switch (key.replaceFirst("/.*", "")) {
          case "", "self" -> Constraint.Whose.SELF;
          case "not-self" -> Constraint.Whose.OTHERS;
          case "all" -> Constraint.Whose.EVERYBODY;
          case "app-id" -> Constraint.Whose.APP;
          default ->
              throw Refusals.unsupported("the namespace \"%s\" of allocation tags".formatted(key));
        };
    return Constraint.count(
        values,
        whose,
        whose == Constraint.Whose.APP ? key.substring(key.indexOf('/') + 1) : "",
        perRack,
        simple.getMinCardinality(),
        simple.hasMaxCardinality() ? simple.getMaxCardinality() : Integer.MAX_VALUE);
  }
}
