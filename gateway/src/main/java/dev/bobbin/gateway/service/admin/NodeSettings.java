package dev.bobbin.gateway.service.admin;

import static dev.bobbin.protocol.Address.to;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Attributes;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.Relabel;
import dev.bobbin.protocol.NodeCommand.SetCapacity;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * The labels, attributes and capacities that administrators set centrally. They win over the
 * workers' own, and last.
 */
public record NodeSettings(Actors actors, SchedulerClient scheduler, AuditLog audit) {
  private static final int MAX_LABELS = 1000;

  public void addLabels(String user, List<String> labels) throws YarnException, IOException {
    audit.run(
        user,
        "add-labels",
        "",
        labels,
        () -> {
          for (String label : labels) {
            if (!label.matches("[0-9a-zA-Z][\\w-]{0,254}")) {
              throw new YarnException(
                  "\"%s\" is not a label. Use up to 255 letters, digits, - and _."
                      .formatted(Diagnostics.bounded(label)));
            }
          }
          if (Sets.union(scheduler.labels(), Set.copyOf(labels)).size() > MAX_LABELS) {
            throw new YarnException("A cluster can have %d labels.".formatted(MAX_LABELS));
          }
          scheduler.changeLabels(labels, List.of());
        });
  }

  /** The nodes that have them lose them. */
  public void removeLabels(String user, List<String> labels) throws YarnException, IOException {
    audit.run(
        user,
        "remove-labels",
        "",
        labels,
        () -> {
          requireKnown(labels);
          for (NodeView node : scheduler.nodes()) {
            if (labels.contains(node.info().label())) {
              actors.ask(to(node.info().id()), new Relabel(""), Done.class);
            }
          }
          scheduler.changeLabels(List.of(), labels);
        });
  }

  /** By node or host. Nothing changes unless all of them are known. */
  public void relabel(String user, Map<String, Set<String>> labels)
      throws YarnException, IOException {
    audit.run(
        user,
        "relabel",
        labels.keySet(),
        labels.values(),
        () -> {
          requireKnown(labels.values().stream().flatMap(Set::stream).toList());
          List<NodeView> nodes = scheduler.nodes();
          Map<NodeId, NodeCommand> orders = new TreeMap<>();
          for (Map.Entry<String, Set<String>> wish : labels.entrySet()) {
            if (wish.getValue().size() > 1) {
              throw new YarnException(
                  "%s can have only one label, not %s.".formatted(wish.getKey(), wish.getValue()));
            }
            Admin.named(nodes, wish.getKey())
                .forEach(
                    node ->
                        orders.put(
                            node.info().id(), new Relabel(String.join("", wish.getValue()))));
          }
          give(orders);
        });
  }

  /** Named resources that are left out stay as they are, and so do the containers that run. */
  public void resize(String user, Map<String, Resources> sizes) throws YarnException, IOException {
    audit.run(
        user,
        "resize-node",
        sizes.keySet(),
        sizes.values(),
        () -> {
          List<NodeView> nodes = scheduler.nodes();
          Map<NodeId, NodeCommand> orders = new TreeMap<>();
          for (Map.Entry<String, Resources> wish : sizes.entrySet()) {
            if (wish.getValue().byName().values().stream()
                .anyMatch(amount -> amount < 0 || amount > Integer.MAX_VALUE)) {
              throw new YarnException(
                  "%s cannot have %s. Each amount must be from 0 to %d."
                      .formatted(wish.getKey(), wish.getValue(), Integer.MAX_VALUE));
            }
            for (NodeView node : Admin.named(nodes, wish.getKey())) {
              Map<String, Long> amounts = node.info().capacity().byName();
              amounts.putAll(wish.getValue().byName());
              orders.put(node.info().id(), new SetCapacity(Resources.byName(amounts)));
            }
          }
          give(orders);
        });
  }

  /**
   * Changes the central attributes of each node of these hosts. Nothing changes unless all of them
   * are known.
   */
  public void changeAttributes(
      String user,
      Map<String, Map<String, String>> byHost,
      BiConsumer<Map<String, String>, Map<String, String>> change)
      throws YarnException, IOException {
    audit.run(
        user,
        "set-attributes",
        byHost.keySet(),
        byHost.values(),
        () -> {
          List<NodeView> nodes = scheduler.freshNodes();
          Map<NodeId, NodeCommand> orders = new TreeMap<>();
          for (Map.Entry<String, Map<String, String>> wish : byHost.entrySet()) {
            for (NodeView node : Admin.named(nodes, wish.getKey())) {
              Map<String, String> attributes =
                  new TreeMap<>(
                      Maps.filterKeys(
                          node.info().attributes(), name -> name.startsWith(NodeInfo.CENTRAL)));
              change.accept(attributes, wish.getValue());
              orders.put(
                  node.info().id(), new NodeCommand.SetAttributes(Attributes.checked(attributes)));
            }
          }
          give(orders);
        });
  }

  private void give(Map<NodeId, NodeCommand> orders) throws YarnException, IOException {
    for (Map.Entry<NodeId, NodeCommand> order : orders.entrySet()) {
      actors.ask(to(order.getKey()), order.getValue(), Done.class);
    }
  }

  private void requireKnown(List<String> labels) throws YarnException, IOException {
    Set<String> unknown = Sets.difference(new TreeSet<>(labels), scheduler.labels());
    if (!unknown.isEmpty()) {
      throw new YarnException(
          "The cluster lacks the labels %s. \"yarn rmadmin -addToClusterNodeLabels\" adds them."
              .formatted(unknown));
    }
  }
}
