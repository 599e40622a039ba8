package dev.bobbin.placement.ledger;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import dev.bobbin.model.SetAside;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The scheduler's record of one node. */
public final class NodeSlot {
  public final NodeId id;

  /** Breaks ties in the indexes. */
  public final int serial;

  public final Set<Holding> holdings = new LinkedHashSet<>();

  /** Null while attempts have reported containers there, but the node itself has not reported. */
  public @Nullable NodeView view;

  /** Null unless the node is usable. */
  public @Nullable Partition partition;

  public String host = "";
  public String rack = "";
  public Resources capacity = Resources.NONE;
  public Resources used = Resources.NONE;
  public Resources reserved = Resources.NONE;

  /** What others may take. The indexes sort by it, so only {@link NodeIndex} changes it. */
  public Resources room = Resources.NONE;

  public int masters;

  /** It is kept empty for large containers, while other nodes have room. */
  public boolean spare;

  /** The sum of the named resources, such as GPUs, in its {@link #room}. */
  public long namedRoom;

  /** The one container that it has been given, to show that it works again. */
  public @Nullable Holding trial;

  NodeSlot(NodeId id, int serial) {
    this.id = id;
    this.serial = serial;
  }

  public Resources free() {
    return capacity.beyond(used);
  }

  /**
   * The larger of the shares of its memory and its vcores that would be taken with this much more.
   */
  public double fullnessWith(Resources size) {
    return 1
        - Math.min(
            (double) (room.memoryMb() - size.memoryMb()) / capacity.memoryMb(),
            (double) (room.vcores() - size.vcores()) / capacity.vcores());
  }

  public boolean isBlacklistedIn(Set<String> blacklist) {
    return !blacklist.isEmpty() && (blacklist.contains(host) || blacklist.contains(rack));
  }

  boolean isDoubted() {
    return view != null && !(view.setAside().isEmpty() && view.onTrial().isEmpty());
  }

  /** Why this user's containers may not start here, if there is a reason. */
  public Optional<SetAside> doubtFor(String user) {
    return view == null || !isDoubted()
        ? Optional.empty()
        : Stream.concat(view.setAside().stream(), view.onTrial().stream())
            .filter(entry -> entry.concerns(user))
            .findFirst();
  }

  public boolean isSetAsideFor(String user) {
    return isDoubted()
        && doubtFor(user)
            .filter(entry -> trial != null || requireNonNull(view).setAside().contains(entry))
            .isPresent();
  }

  public boolean serves(Choice choice) {
    return switch (choice.locality()) {
      case HOST -> host.equals(choice.place()) || id.toString().equals(choice.place());
      case RACK -> rack.equals(choice.place());
      case ANY -> true;
    };
  }
}
