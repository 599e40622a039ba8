package dev.bobbin.placement.explain;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.Tenant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What must always hold in the scheduler's books. Tests and a running cluster check the same list.
 */
public final class Invariants {
  /** Empty when all is well. */
  public record Violations(List<String> messages) implements Reply {}

  private final List<String> violations = new ArrayList<>();

  private Invariants() {}

  public static Violations check(Ledger ledger) {
    Invariants checks = new Invariants();
    ledger.nodes.values().forEach(node -> checks.checkNode(ledger, node));
    ledger.tenants.values().forEach(checks::checkTenant);
    ledger.partitions.values().forEach(partition -> checks.checkPartition(ledger, partition));
    return new Violations(checks.violations);
  }

  private void checkNode(Ledger ledger, NodeSlot node) {
    agree("node " + node.id, node.used, node.holdings.stream().map(Holding::size));
    agree(
        "reserved on node " + node.id,
        node.reserved,
        Stream.concat(
            ledger.reserving.stream()
                .map(seat -> requireNonNull(seat.reservation))
                .filter(held -> node.equals(held.node()))
                .map(Reservation::size),
            ledger.partitions.values().stream()
                .flatMap(partition -> Stream.ofNullable(partition.hold))
                .map(hold -> hold.amounts().getOrDefault(node, Resources.NONE))));
    // During a handover, the earlier attempt's copy may count containers that are now its heir's.
    Resources held =
        Resources.sum(
            node.holdings.stream()
                .filter(holding -> ledger.heirOf(holding.tenant) == null)
                .map(Holding::size));
    require(
        node.partition == null || requireNonNull(node.view).resized() || held.fitsIn(node.capacity),
        "node %s holds %s but has only %s",
        node.id,
        held,
        node.capacity);
    require(
        node.holdings.stream()
            .allMatch(holding -> holding.tenant.equals(ledger.tenants.get(holding.tenant.id))),
        "node %s holds a container of no admitted attempt",
        node.id);
  }

  private void checkTenant(Tenant tenant) {
    require(
        tenant.holdings().allMatch(holding -> holding.node.holdings.contains(holding)),
        "%s has a container that its node lacks",
        tenant.id);
    require(
        tenant.seats.values().stream().mapToInt(seat -> seat.open.size()).sum()
            == tenant.requests.size(),
        "%s has a request that is in no queue",
        tenant.id);
    tenant.seats.forEach(
        (label, seat) -> {
          agree(
              tenant.id.toString(),
              seat.used,
              tenant
                  .holdings()
                  .filter(holding -> holding.grant.label().equals(label))
                  .map(Holding::size));
          require(
              seat.open.isEmpty() != seat.queue.line.contains(seat),
              "%s is wrongly in or out of its queue's line",
              tenant.id);
        });
  }

  private void checkPartition(Ledger ledger, Partition partition) {
    agree(
        "partition \"" + partition.label + "\"",
        partition.root().used,
        ledger.nodes.values().stream()
            .flatMap(node -> node.holdings.stream())
            .filter(holding -> holding.grant.label().equals(partition.label))
            .map(Holding::size));
    partition
        .root()
        .andDescendants()
        .forEach(
            queue -> {
              String name = "queue " + queue.config.path();
              agree(
                  name,
                  queue.used,
                  Stream.concat(
                      queue.children.stream().map(child -> child.used),
                      queue.seats.stream().map(seat -> seat.used)));
              agree(
                  "the users of " + name,
                  Resources.sum(queue.seats.stream().map(seat -> seat.used)),
                  queue.users.values().stream().map(user -> user.used));
              require(
                  queue.inLine
                      == queue.line.size()
                          + queue.children.stream().mapToInt(child -> child.inLine).sum(),
                  "%s miscounts its line",
                  name);
            });
  }

  private void agree(String what, Resources total, Stream<Resources> parts) {
    Resources sum = Resources.sum(parts);
    require(total.equals(sum), "%s: the total is %s, but the parts add up to %s", what, total, sum);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on this module's class path.
  private void require(boolean holds, String format, Object... values) {
    if (!holds) {
      violations.add(format.formatted(values));
    }
  }
}
