package dev.bobbin.placement.explain;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.model.Words;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.plan.Limits;
import dev.bobbin.placement.plan.Verdict;
import dev.bobbin.placement.plan.Wait;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a {@link Verdict} into words: the limit, the shortfall, and what would change it. */
final class Reasons {
  /**
   * A reason, in words that suit every request of the same kind. {@code holders} may include the
   * asker.
   */
  record Finding(Wait.Reason reason, String limit, String remedy, List<AppId> holders) {}

  static final Finding RECOVERING =
      because(
          Wait.Reason.RECOVERING,
          "the scheduler has just started, and is collecting the state of running applications.",
          "It resumes by itself.");

  private static final int MAX_NAMED = 5;
  private static final int MAX_NAME_CHARS = 256;

  private final Ledger ledger;
  private final Seat seat;
  private final RequestKey key;
  private final Request request;
  final Verdict verdict;
  final Resources size;
  private final long now;

  Reasons(Ledger ledger, Seat seat, RequestKey key, long now) {
    this.ledger = ledger;
    this.seat = seat;
    this.key = key;
    this.now = now;
    request = requireNonNull(seat.tenant.requests.get(key));
    verdict = Verdict.on(ledger, seat, key, now);
    size = verdict.choice() != null ? verdict.choice().size() : request.leadingRow().size();
  }

  /** Whether any node would do, so that its reason is that of every such request. */
  boolean isCommon() {
    List<Choice> choices = verdict.expansion().choices();
    return seat.tenant.terms.equals(Terms.NONE)
        && seat.tenant.placings.isEmpty()
        && seat.tenant.blacklist.isEmpty()
        && seat.tenant.avoid.isEmpty()
        && (verdict.breach() != null
            || (verdict.expansion().widensAt() == Time.NEVER
                && !choices.isEmpty()
                && choices.get(choices.size() - 1).locality() == Locality.ANY));
  }

  Wait toWait(Finding finding) {
    boolean full = finding.reason() == Wait.Reason.CLUSTER_FULL;
    List<AppId> behind = new ArrayList<>(MAX_NAMED);
    Consumer<AppId> name =
        app -> {
          if (behind.size() < MAX_NAMED
              && !app.equals(seat.tenant.id.app())
              && !behind.contains(app)) {
            behind.add(app);
          }
        };
    if (full) {
      for (Seat other : seat.queue.line.head(MAX_NAMED)) {
        if (other.equals(seat)) {
          break;
        }
        name.accept(other.tenant.id.app());
      }
    }
    finding.holders().forEach(name);
    return new Wait(
        key,
        seat.tenant.wantsMaster,
        request.demand(),
        size,
        finding.reason(),
        finding.limit(),
        full && behind.isEmpty()
            ? "The application's own containers hold the room. " + finding.remedy()
            : finding.remedy(),
        behind);
  }

  Finding find() {
    Finding ofGang = seat.isInGang(key) ? GangReasons.find(ledger, seat, now) : null;
    if (ofGang != null) {
      return ofGang;
    }
    if (verdict.node() != null) {
      return because(
          Wait.Reason.BEING_PLACED,
          "there is room on %s.".formatted(verdict.node().id),
          "It is being placed now.");
    }
    Finding impossible = noSuchNode();
    if (impossible != null) {
      return impossible;
    }
    return verdict.breach() != null ? overLimit(verdict.breach()) : noRoom();
  }

  private @Nullable Finding noSuchNode() {
    String label = seat.partition.label;
    if (ledger.usableNodes() == 0) {
      long unusable =
          ledger.nodes.values().stream()
              .filter(node -> node.view != null && !node.view.phase().isGone())
              .count();
      return unusable == 0
          ? because(
              Wait.Reason.NO_WORKERS,
              "the cluster has no workers.",
              "Start one with \"bobbin worker\".")
          : because(
              Wait.Reason.NO_WORKERS,
              "no worker is usable: %d %s unhealthy, draining or silent."
                  .formatted(unusable, unusable == 1 ? "is" : "are"),
              "See \"bobbin nodes\".");
    }
    if (nodes().findAny().isEmpty()) {
      List<String> labels =
          ledger.partitions.values().stream()
              .filter(other -> other.nodes.all().findAny().isPresent())
              .map(other -> other.label.isEmpty() ? "(none)" : other.label)
              .toList();
      return because(
          Wait.Reason.LABEL,
          label.isEmpty()
              ? "every usable worker has a label, and the request names none."
              : "no usable worker has the label \"%s\".".formatted(label),
          "Add %s, or ask for one of these labels: %s."
              .formatted(label.isEmpty() ? "a worker without one" : "such a worker", some(labels)));
    }
    if (largeEnough().findAny().isEmpty()) {
      NodeSlot best = closest(nodes(), node -> node.capacity);
      return because(
          Wait.Reason.NODE_TOO_SMALL,
          "no node%s is large enough. The closest, %s, has %s and lacks %s."
              .formatted(
                  withLabel(), best.id, ledger.shown(best.capacity), size.beyond(best.capacity)),
          "Ask for less, or add a larger worker.");
    }
    return null;
  }

  private Finding overLimit(Limits.Breach breach) {
    QueueAccount queue = breach.queue();
    String path = queue.config.path();
    Resources lacking = size.beyond(breach.limit().beyond(breach.used()));
    Stream<Seat> inQueue = queue.andDescendants().flatMap(each -> each.seats.stream());
    return switch (breach.reason()) {
      case USER_LIMIT ->
          because(
              breach.reason(),
              "user %s holds %s in queue %s, where one user's limit is %s."
                  .formatted(seat.tenant.user, breach.used(), path, ledger.shown(breach.limit())),
              "It starts when that user's containers end, or raise the queue's user-limit-factor or minimum-user-limit-percent.",
              holders(inQueue.filter(other -> other.user.equals(seat.user))));
      case QUEUE_RUNNING_LIMIT ->
          because(
              breach.reason(),
              "queue %s runs its limit of %s at once."
                  .formatted(path, applications(queue.config.policy().maxRunning())),
              "It starts when one of them ends, or raise the queue's %s.".formatted(runningKey()),
              holders(inQueue));
      case USER_RUNNING_LIMIT ->
          because(
              breach.reason(),
              "user %s runs their limit of %s at once."
                  .formatted(seat.tenant.user, applications(queue.running.capOf(seat.tenant.user))),
              "It starts when one of them ends, or raise the user's %s.".formatted(runningKey()),
              holders(
                  ledger.tenants.values().stream()
                      .filter(other -> other.user.equals(seat.tenant.user))
                      .flatMap(other -> other.seats.values().stream())));
      case CONTAINER_LIMIT ->
          because(
              breach.reason(),
              "the application holds %d containers, which is the most that one may."
                  .formatted(Limits.MAX_CONTAINERS),
              "It starts when some of them end.");
      case MASTER_SHARE ->
          because(
              breach.reason(),
              "masters hold %s of the %s that they may in queue %s, which is %s too little."
                  .formatted(breach.used(), ledger.shown(breach.limit()), path, lacking),
              "It starts when another application ends, or raise maximum-am-resource-percent.",
              holders(inQueue));
      default ->
          because(
              breach.reason(),
              "queue %s%s has %s of its maximum %s in use or reserved, and lacks %s."
                  .formatted(
                      path, withLabel(), breach.used(), ledger.shown(breach.limit()), lacking),
              size.fitsIn(breach.limit())
                  ? "It starts when containers there end, or raise the queue's maximum-capacity."
                  : "It can never start here: raise the queue's maximum-capacity, or use another queue.",
              holders(inQueue));
    };
  }

  private Finding noRoom() {
    Set<String> blacklist = seat.tenant.blacklist;
    Expansion expansion = verdict.expansion();
    Optional<NodeSlot> spare =
        largeEnough()
            .filter(node -> size.fitsIn(node.room) && verdict.filter().admits(node))
            .findFirst();
    List<String> places = request.places();
    if (expansion.widensAt() != Time.NEVER
        && (spare.isPresent() || permitted().findAny().isEmpty())) {
      return because(
          Wait.Reason.LOCALITY_WAIT,
          "it prefers %s, where there is no room.".formatted(some(places)),
          "It looks further in %d ms.".formatted(expansion.widensAt() - now));
    }
    List<NodeSlot> permitted = permitted().toList();
    Predicate<NodeSlot> unfit = node -> !verdict.filter().meetsConditions(node);
    if (largeEnough().anyMatch(node -> unfit.test(node) && size.fitsIn(node.room))
        || largeEnough().allMatch(unfit)) {
      return constrained(permitted);
    }
    boolean anywhere =
        expansion.choices().stream().anyMatch(choice -> choice.locality() == Locality.ANY);
    Predicate<NodeSlot> wouldServe =
        node ->
            (permitted.isEmpty() || size.fitsIn(node.room))
                && (anywhere
                    || places.contains(node.host)
                    || places.contains(node.rack)
                    || expansion.choices().stream().anyMatch(node::serves));
    List<NodeSlot> barred =
        largeEnough()
            .filter(node -> !verdict.filter().admits(node) && !unfit.test(node))
            .filter(wouldServe)
            .toList();
    Optional<NodeSlot> shunned =
        barred.stream().filter(node -> !node.isBlacklistedIn(blacklist)).findFirst();
    if (shunned.isPresent()) {
      return setAside(shunned.get());
    }
    if (!barred.isEmpty()) {
      return because(
          Wait.Reason.BLACKLIST,
          "the master has blacklisted the nodes that could take it: %s."
              .formatted(
                  some(
                      barred.stream()
                          .map(node -> blacklist.contains(node.host) ? node.host : node.rack)
                          .distinct()
                          .sorted()
                          .toList())),
          "It starts when the master lifts that, or another node has room.");
    }
    if (permitted.isEmpty()) {
      return because(
          Wait.Reason.STRICT_LOCALITY,
          "it may run only on %s, where the cluster has no usable node that is large enough."
              .formatted(places.isEmpty() ? "the hosts that it names" : some(places)),
          "Add such a worker, or relax the request's locality.");
    }
    NodeSlot best = closest(permitted.stream(), NodeSlot::free);
    if (size.fitsIn(best.free())) {
      return because(
          Wait.Reason.RESERVED,
          "the free room on %s is reserved for a larger request.".formatted(best.id),
          "It starts after that one.",
          apps(
              Stream.concat(
                  ledger.reserving.stream()
                      .filter(other -> best.equals(requireNonNull(other.reservation).node())),
                  Stream.ofNullable(seat.partition.hold)
                      .filter(hold -> hold.amounts().containsKey(best))
                      .map(GangHold::seat))));
    }
    String shortfall =
        "The closest, %s, has %s free and lacks %s."
            .formatted(best.id, ledger.shown(best.free()), size.beyond(best.free()));
    if (spare.isPresent()) {
      return because(
          Wait.Reason.STRICT_LOCALITY,
          "it may run only on %s, where there is no room. %s".formatted(some(places), shortfall),
          "It starts when containers there end, or relax the request's locality.",
          holdersOn(best));
    }
    return because(
        Wait.Reason.CLUSTER_FULL,
        "no node%s has room. %s".formatted(withLabel(), shortfall),
        "It starts when containers end, or add a worker.",
        holders(seat.partition.leaves().stream().flatMap(leaf -> leaf.seats.stream())));
  }

  private Finding constrained(List<NodeSlot> permitted) {
    String needs =
        Stream.concat(
                Stream.ofNullable(seat.tenant.placingOf(key).constraint()).map(Object::toString),
                Stream.of("a worker that runs images").filter(unused -> seat.tenant.terms.images()))
            .collect(Collectors.joining(" and "));
    return because(
        Wait.Reason.CONSTRAINT,
        "it needs %s, and %s."
            .formatted(
                Diagnostics.start(needs, 4 * MAX_NAME_CHARS),
                permitted.isEmpty()
                    ? "no node meets that now"
                    : "no node that meets that has room"),
        "It starts when one does. \"yarn nodeattributes -nodestoattributes\" shows what the nodes have.",
        permitted.stream().limit(1).flatMap(node -> holdersOn(node).stream()).toList());
  }

  private Stream<NodeSlot> permitted() {
    return verdict.permitted(seat.partition.nodes).filter(node -> size.fitsIn(node.capacity));
  }

  private Finding setAside(NodeSlot node) {
    return because(
        Wait.Reason.SET_ASIDE,
        "%s has room, but is passed over. %s"
            .formatted(
                node.id,
                node.doubtFor(seat.tenant.user)
                    .map(
                        entry ->
                            entry.describe(requireNonNull(node.view).onTrial().contains(entry)))
                    .orElse("This application has just failed there.")),
        "It starts when another node has room, or that one is tried again. See \"bobbin nodes\".");
  }

  private Stream<NodeSlot> nodes() {
    return seat.partition.nodes.all();
  }

  private Stream<NodeSlot> largeEnough() {
    return nodes().filter(node -> size.fitsIn(node.capacity));
  }

  private NodeSlot closest(Stream<NodeSlot> nodes, Function<NodeSlot, Resources> amount) {
    return nodes
        .min(Comparator.comparingDouble(node -> size.beyond(amount.apply(node)).shareOf(size)))
        .orElseThrow();
  }

  private String runningKey() {
    return ledger.queues().fairForm() ? "maxRunningApps" : "max-parallel-apps";
  }

  private static String applications(int count) {
    return Words.count(count, "application");
  }

  private String withLabel() {
    return seat.partition.label.isEmpty()
        ? ""
        : " with the label \"%s\"".formatted(seat.partition.label);
  }

  private List<AppId> holdersOn(NodeSlot node) {
    return holders(
        node.holdings.stream()
            .map(holding -> ledger.seat(holding.tenant, holding.grant.label()))
            .distinct());
  }

  private List<AppId> holders(Stream<Seat> seats) {
    return apps(
        seats
            .filter(other -> other.used.memoryMb() > 0 || other.reservation != null)
            .sorted(Comparator.comparingLong(other -> -other.used.memoryMb())));
  }

  private List<AppId> apps(Stream<Seat> seats) {
    return seats.map(other -> other.tenant.id.app()).distinct().limit(MAX_NAMED + 1).toList();
  }

  private static String some(Collection<?> items) {
    String named =
        items.stream()
            .limit(MAX_NAMED)
            .map(item -> Diagnostics.start(item.toString(), MAX_NAME_CHARS))
            .collect(Collectors.joining(", "));
    return items.size() > MAX_NAMED
        ? named + " and " + (items.size() - MAX_NAMED) + " more"
        : named;
  }

  private static Finding because(Wait.Reason reason, String cause, String remedy) {
    return because(reason, cause, remedy, List.of());
  }

  private static Finding because(
      Wait.Reason reason, String cause, String remedy, List<AppId> holders) {
    return new Finding(reason, cause, remedy, holders);
  }
}
