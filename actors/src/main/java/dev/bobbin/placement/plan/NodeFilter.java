package dev.bobbin.placement.plan;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Row;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.NodeIndex;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one judge of which nodes a request may use. One that is blacklisted, or fails the constraint,
 * never serves. One that is set aside, or that the attempt avoids, serves only if no better one
 * could ever hold the request: the job then fails with that node's cause, where it would otherwise
 * wait for ever.
 */
public final class NodeFilter implements Expansion.Geography {
  private enum Doubt {
    NONE,
    AVOIDED,
    SET_ASIDE
  }

  private static final Expansion.Geography EVERYWHERE =
      new Expansion.Geography() {
        @Override
        public boolean hasHost(String host) {
          return true;
        }

        @Override
        public boolean hasRack(String rack) {
          return true;
        }
      };

  private final Seat seat;
  private final Tenant tenant;
  private final NodeIndex nodes;
  private final RequestKey key;
  private final @Nullable Conditions conditions;
  private final Request request;
  private final long now;
  private @Nullable Doubt least;

  NodeFilter(Seat seat, RequestKey key, Request request, long now) {
    this.key = key;
    conditions = Conditions.applyTo(seat.tenant, key) ? new Conditions(seat, key) : null;
    this.seat = seat;
    this.tenant = seat.tenant;
    this.nodes = seat.partition.nodes;
    this.request = request;
    this.now = now;
  }

  /** Whether the choice may go to this node, once there is room. */
  boolean mayTake(NodeSlot node, Choice choice) {
    return suits(node, choice) && admits(node);
  }

  /** The node that gets the choice now, if any may. */
  @Nullable NodeSlot find(Choice choice) {
    if (tenant.placingOf(key).tags().contains(Placing.PACK_TAG)) {
      return new NodeChoice(seat, choice, node -> mayTake(node, choice)).packed(key);
    }
    NodeSlot found =
        new NodeChoice(seat, choice, node -> !isLastResort(node) && mayTake(node, choice)).find();
    return found != null || tenant.avoid.isEmpty()
        ? found
        : new NodeChoice(seat, choice, node -> mayTake(node, choice)).find();
  }

  /** Whether the request may use the node at all, whatever its place and size. */
  public boolean admits(NodeSlot node) {
    if (node.isBlacklistedIn(tenant.blacklist) || !meetsConditions(node)) {
      return false;
    }
    Doubt doubt = doubtOf(node);
    return doubt == Doubt.NONE || doubt.compareTo(least()) <= 0;
  }

  public boolean meetsConditions(NodeSlot node) {
    return conditions == null || conditions.areMetBy(node);
  }

  /** For a plan: from now on it is as if the request had one more container there. */
  void plan(NodeSlot node) {
    if (conditions != null) {
      conditions.plan(node);
    }
  }

  /** Whether any other node with room is preferred to this one. */
  private boolean isLastResort(NodeSlot node) {
    return !tenant.avoid.isEmpty() && tenant.avoid.contains(node.id);
  }

  /** When it may next admit more, though nothing else happens. */
  public long widensAt() {
    return avoidsFirmly() ? tenant.avoidFirmlyUntil : Time.NEVER;
  }

  @Override
  public boolean hasHost(String host) {
    List<NodeSlot> there = nodes.on(host);
    return there.size() == 1 ? admits(there.get(0)) : there.stream().anyMatch(this::admits);
  }

  @Override
  public boolean hasRack(String rack) {
    return nodes.hasRack(rack) && !tenant.blacklist.contains(rack);
  }

  private static boolean suits(NodeSlot node, Choice choice) {
    return node.serves(choice) && choice.size().fitsIn(node.capacity);
  }

  private boolean avoidsFirmly() {
    return !tenant.avoid.isEmpty() && now < tenant.avoidFirmlyUntil;
  }

  private Doubt doubtOf(NodeSlot node) {
    if (node.isSetAsideFor(tenant.user)) {
      return Doubt.SET_ASIDE;
    }
    return avoidsFirmly() && isLastResort(node) ? Doubt.AVOIDED : Doubt.NONE;
  }

  private Doubt least() {
    if (least == null) {
      Row any = request.rows().get(Ask.ANY);
      List<Choice> choices =
          any != null && any.relaxed()
              ? List.of(new Choice(Locality.ANY, Ask.ANY, Ask.ANY, any.size()))
              : new Expansion(request, EVERYWHERE, 0, now).choices();
      least =
          couldHold(choices, Doubt.NONE)
              ? Doubt.NONE
              : couldHold(choices, Doubt.AVOIDED) ? Doubt.AVOIDED : Doubt.SET_ASIDE;
    }
    return least;
  }

  private boolean couldHold(List<Choice> choices, Doubt doubt) {
    return choices.stream()
        .anyMatch(
            choice ->
                nodes
                    .serving(choice)
                    .anyMatch(
                        node ->
                            suits(node, choice)
                                && !node.isBlacklistedIn(tenant.blacklist)
                                && (conditions == null || conditions.mayBeMetBy(node))
                                && doubtOf(node) == doubt));
  }
}
