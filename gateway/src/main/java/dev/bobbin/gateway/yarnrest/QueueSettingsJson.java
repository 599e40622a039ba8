package dev.bobbin.gateway.yarnrest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Joiner;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.bobbin.model.Acl;
import dev.bobbin.queue.Growth;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Share;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What a queue's file says, in the form of YARN's CapacityScheduler. */
final class QueueSettingsJson {
  private QueueSettingsJson() {}

  static ObjectNode addWeight(ObjectNode json, Share share, double siblingsWeight) {
    boolean weighted = share.kind() == Share.Kind.WEIGHT;
    return json.put("weight", weighted ? share.value() : -1)
        .put(
            "normalizedWeight",
            weighted && siblingsWeight > 0 ? share.value() / siblingsWeight : 0);
  }

  /** The sum of these queues' weights, by label. */
  static Map<String, Double> weights(List<Queue> siblings) {
    return siblings.stream()
        .flatMap(queue -> queue.capacities().entrySet().stream())
        .filter(share -> share.getValue().kind() == Share.Kind.WEIGHT)
        .collect(
            Collectors.groupingBy(
                Map.Entry::getKey, Collectors.summingDouble(share -> share.getValue().value())));
  }

  static ObjectNode vector(Share share) {
    Map<String, String> parts =
        new TreeMap<>(
            Maps.toMap(
                Sets.union(share.amount().byName().keySet(), share.parts().keySet()),
                name -> {
                  Share part = share.of(name);
                  return switch (part.kind()) {
                    case WEIGHT -> part.value() + "w";
                    case ABSOLUTE -> part.amount().memoryMb() + ".0";
                    default -> part.value() + "%";
                  };
                }));
    ObjectNode json =
        Shapes.list(
            "capacityVectorEntries",
            parts.entrySet().stream()
                .map(
                    part ->
                        Shapes.object()
                            .put("resourceName", part.getKey())
                            .put("resourceValue", part.getValue()))
                .toList());
    return json.put(
        "configuredCapacityVector",
        "[" + Joiner.on(',').withKeyValueSeparator('=').join(parts) + "]");
  }

  static ObjectNode acls(Queue queue) {
    String priorities =
        queue.policy().rights().stream()
            .map(
                right ->
                    "[user=%s group=%s max_priority=%d]"
                        .formatted(
                            String.join(",", right.who().users()),
                            String.join(",", right.who().groups()),
                            right.most()))
            .collect(Collectors.joining());
    return Shapes.list(
        "queueAcl",
        List.of(
            acl("ADMINISTER_QUEUE", text(queue.administerAcl())),
            acl("APPLICATION_MAX_PRIORITY", priorities.isEmpty() ? "*" : priorities),
            acl("SUBMIT_APP", text(queue.submitAcl()))));
  }

  /** Only the newer way to make queues on demand has weights by default. */
  static String growth(Queue queue) {
    Growth growth = queue.growth();
    return growth == null
        ? "off"
        : growth.levels() > 1
                || requireNonNull(growth.leaf().capacities().get("")).kind() == Share.Kind.WEIGHT
            ? "flexible"
            : "legacy";
  }

  private static String text(Acl acl) {
    return acl.equals(Acl.EVERYONE) ? "*" : acl.toString();
  }

  private static ObjectNode acl(String type, String list) {
    return Shapes.object().put("accessType", type).put("accessControlList", list);
  }
}
