package dev.bobbin.attempt;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import dev.bobbin.demand.Allocation;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Usage;
import dev.bobbin.protocol.HeldContainer;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** An attempt's containers, and what they have used. */
final class Holdings {
  final Map<ContainerKey, HeldContainer> live = new LinkedHashMap<>();

  /** Those that the master has not been told of. */
  @JsonDeserialize(as = LinkedHashSet.class)
  final Set<ContainerKey> fresh = new LinkedHashSet<>();

  @JsonDeserialize(as = LinkedHashSet.class)
  final Set<ContainerKey> stopping = new LinkedHashSet<>();

  /** Every node that has had one, and so may hold files, with how many have run to an end there. */
  final Map<NodeId, Integer> nodes = new LinkedHashMap<>();

  private final SortedMap<String, Double> seconds = new TreeMap<>();
  private final SortedMap<String, Double> preemptedSeconds = new TreeMap<>();

  void add(Allocation allocation, boolean running, long at) {
    live.put(allocation.id(), new HeldContainer(allocation, at, running, null));
    nodes.putIfAbsent(allocation.grant().node(), 0);
  }

  void markRunning(ContainerKey id) {
    live.computeIfPresent(
        id, (key, held) -> new HeldContainer(held.allocation(), held.since(), true, held.stop()));
  }

  void markStopping(Exit stop) {
    if (live.containsKey(stop.container()) && stopping.add(stop.container())) {
      live.computeIfPresent(
          stop.container(),
          (key, held) -> new HeldContainer(held.allocation(), held.since(), held.running(), stop));
    }
  }

  void resize(Allocation resized, long at) {
    HeldContainer held = requireNonNull(live.get(resized.id()));
    live.put(resized.id(), new HeldContainer(resized, held.since(), held.running(), held.stop()));
    // Its end will charge the new size for the whole time.
    charge(
        seconds, held.allocation().grant().size().minus(resized.grant().size()), held.since(), at);
  }

  void end(Exit exit, long at) {
    HeldContainer held = requireNonNull(live.get(exit.container()));
    if (held.running() || exit.status() >= 0) {
      nodes.merge(held.node(), 1, Integer::sum);
    }
    remove(held.id(), exit.status() == Exit.PREEMPTED, at);
  }

  void remove(ContainerKey id, boolean preempted, long at) {
    HeldContainer held = requireNonNull(live.remove(id));
    fresh.remove(id);
    stopping.remove(id);
    charge(seconds, held, at);
    if (preempted) {
      charge(preemptedSeconds, held, at);
    }
  }

  Resources total() {
    return Resources.sum(live.values().stream().map(HeldContainer::size));
  }

  Usage usage(long now) {
    Map<String, Double> total = new TreeMap<>(seconds);
    // Containers come in batches of one size and age, and each batch is charged at once.
    HeldContainer first = null;
    int alike = 0;
    for (HeldContainer held : live.values()) {
      if (first != null && (held.since() != first.since() || !held.size().equals(first.size()))) {
        charge(total, first.size().times(alike), first.since(), now);
        alike = 0;
      }
      first = alike++ == 0 ? held : first;
    }
    if (first != null) {
      charge(total, first.size().times(alike), first.since(), now);
    }

    return new Usage(total, new TreeMap<>(preemptedSeconds));
  }

  private static void charge(Map<String, Double> account, HeldContainer held, long until) {
    charge(account, held.allocation().grant().size(), held.since(), until);
  }

  private static void charge(Map<String, Double> account, Resources size, long since, long until) {
    double elapsed = Math.max(0, until - since) / 1000.0;
    account.merge(Resources.MEMORY, size.memoryMb() * elapsed, Double::sum);
    account.merge(Resources.VCORES, size.vcores() * elapsed, Double::sum);
    size.named().forEach((name, amount) -> account.merge(name, amount * elapsed, Double::sum));
  }
}
