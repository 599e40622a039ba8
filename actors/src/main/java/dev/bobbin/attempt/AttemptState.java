package dev.bobbin.attempt;

import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent.Allocated;
import dev.bobbin.attempt.AttemptEvent.AttemptEnded;
import dev.bobbin.attempt.AttemptEvent.AttemptMoved;
import dev.bobbin.attempt.AttemptEvent.AttemptStarted;
import dev.bobbin.attempt.AttemptEvent.CollectorChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersStopping;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.HandedOver;
import dev.bobbin.attempt.AttemptEvent.MasterLaunched;
import dev.bobbin.attempt.AttemptEvent.MasterRegistered;
import dev.bobbin.attempt.AttemptEvent.RequestsForgotten;
import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.attempt.AttemptEvent.TrackingUrlChanged;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.KeyRanges;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.engine.State;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is journaled about an attempt. */
public final class AttemptState implements State<AttemptEvent> {
  /** The last allocate that changed anything, kept so that any manager can repeat its reply. */
  record Answered(int responseId, List<Allocation> granted, List<Exit> ended) {}

  long version;
  int revision;
  @Nullable AttemptSpec spec;
  @Nullable QueuePosition placement;
  int moves;
  long startedAt;
  long launchedAt;
  long epoch;
  long lastOffer;
  long lastContainer;
  @Nullable Allocation master;
  @Nullable MasterAddress address;
  Resources promisedMaximum = Resources.NONE;
  @Nullable Outcome outcome;
  boolean handedOver;
  final SortedMap<RequestKey, Request> requests = new TreeMap<>();
  int rowCount;

  /** The explicit keys among the requests that it has forgotten. */
  final KeyRanges explicitKeys = new KeyRanges();

  final NavigableSet<String> blacklist = new TreeSet<>();
  final Holdings containers = new Holdings();
  final List<Exit> undeliveredExits = new ArrayList<>();
  final Resizes resizes = new Resizes();
  final SortedMap<RequestKey, Placing> placings = new TreeMap<>();
  List<Placing> registeredPlacings = List.of();

  @Nullable Answered answered;
  @Nullable CollectorData collector;

  @Override
  public void apply(AttemptEvent event, long at) {
    version++;
    boolean wasSettled = isSettled();
    AttemptPhase phaseBefore = phase();
    if (event instanceof Allocated allocated) {
      allocated(allocated, at);
    } else if (event instanceof Granted granted) {
      granted(granted, at);
    } else if (event instanceof ContainersChanged changed) {
      changed.running().forEach(containers::markRunning);
      changed.ended().forEach(exit -> containerEnded(exit, at));
    } else if (event instanceof ContainersStopping stopping) {
      stopping.stops().forEach(containers::markStopping);
    } else if (event instanceof AttemptEvent.GrowthAsked asked) {
      HeldContainer held = containers.live.get(asked.container());
      requests.put(
          Resizes.keyOf(asked.container()),
          resizes.ask(requireNonNull(held).allocation(), asked.size(), at));
    } else if (event instanceof AttemptEvent.ContainerResized resized) {
      stopGrowing(resized.container().id());
      containers.resize(resized.container(), at);
      resizes.done(resized.container(), resized.increase());
    } else if (event instanceof RequestsForgotten forgotten) {
      forget(forgotten.keys());
    } else if (event instanceof CollectorChanged changed) {
      collector = changed.data();
    } else if (event instanceof AttemptEvent.Constrained constrained) {
      placings.keySet().retainAll(keysInUse());
      placings.putAll(constrained.placings());
    } else if (event instanceof AttemptEvent.ConstraintsRegistered registered) {
      registeredPlacings = registered.placings();
    } else if (event instanceof Synced synced) {
      epoch = synced.epoch();
      lastOffer = 0;
    } else if (event instanceof AttemptEvent.WaitChanged
        || event instanceof AttemptEvent.TasksAssigned) {
      // Only readers of the history need these.
      return;
    } else {
      revision++;
      applyMilestone(event, at);
      return;
    }
    if (wasSettled != isSettled() || phaseBefore != phase()) {
      revision++;
    }
  }

  @Override
  public String summary() {
    return spec == null
        ? "NEW"
        : containers.live.isEmpty()
            ? phase().name()
            : phase() + ", holding " + containers.live.size();
  }

  public AttemptPhase phase() {
    if (outcome != null) {
      return switch (outcome.phase()) {
        case FAILED -> AttemptPhase.FAILED;
        case KILLED -> AttemptPhase.KILLED;
        default -> hasLiveMaster() ? AttemptPhase.FINISHING : AttemptPhase.FINISHED;
      };
    }
    if (address != null) {
      return AttemptPhase.RUNNING;
    }
    return launchedAt != 0
        ? AttemptPhase.LAUNCHED
        : master != null ? AttemptPhase.ALLOCATED : AttemptPhase.SCHEDULED;
  }

  public boolean isSettled() {
    return outcome != null && containers.live.isEmpty();
  }

  /** Whether any request is unmet. */
  public boolean waits() {
    return requests.values().stream().anyMatch(request -> request.demand() > 0);
  }

  public Map<RequestKey, Request> requests() {
    return Collections.unmodifiableMap(requests);
  }

  public Collection<HeldContainer> liveContainers() {
    return Collections.unmodifiableCollection(containers.live.values());
  }

  /** Those with unmet demand or a live container. */
  Set<RequestKey> keysInUse() {
    Set<RequestKey> keys = new HashSet<>();
    requests.forEach(
        (key, request) -> {
          if (request.demand() > 0) {
            keys.add(key);
          }
        });
    containers.live.values().forEach(held -> keys.add(held.allocation().grant().key()));
    return keys;
  }

  Terms terms() {
    return spec == null ? Terms.NONE : spec.terms();
  }

  boolean hasLiveMaster() {
    return master != null && containers.live.containsKey(master.id());
  }

  /** The containers of a failed attempt that wait for the application to decide their fate. */
  List<Allocation> survivors() {
    return phase() != AttemptPhase.FAILED
        ? List.of()
        : containers.live.values().stream()
            .filter(held -> held.stop() == null)
            .map(HeldContainer::allocation)
            .toList();
  }

  AttemptReport report(AttemptId id, long now, boolean withNodes) {
    return new AttemptReport(
        id,
        revision,
        moves,
        phase(),
        startedAt,
        launchedAt,
        master,
        address,
        outcome,
        survivors(),
        isSettled(),
        containers.usage(now),
        withNodes ? new TreeMap<>(containers.nodes) : Map.of());
  }

  private void applyMilestone(AttemptEvent event, long at) {
    if (event instanceof AttemptStarted started) {
      spec = started.spec();
      placement = started.placement();
      moves = started.moves();
      startedAt = at;
      launchedAt = spec.unmanaged() ? at : 0;
      update(spec.masterAsks(), at);
      spec.inherited().forEach(container -> containers.add(container, false, at));
    } else if (event instanceof AttemptMoved moved) {
      placement = moved.placement();
      moves = moved.moves();
    } else if (event instanceof MasterLaunched) {
      launchedAt = at;
    } else if (event instanceof MasterRegistered registered) {
      address = registered.address();
      promisedMaximum = registered.maximum();
      launchedAt = launchedAt == 0 ? at : launchedAt;
      answered = null;
    } else if (event instanceof TrackingUrlChanged changed) {
      address =
          address == null
              ? null
              : new MasterAddress(address.host(), address.rpcPort(), changed.trackingUrl());
    } else if (event instanceof AttemptEnded ended) {
      outcome = ended.outcome();

      requests.clear();
      undeliveredExits.clear();

    } else if (event instanceof HandedOver) {
      handedOver = true;
      survivors()
          .forEach(
              container -> containers.remove(container.id(), false, requireNonNull(outcome).at()));
    } else {
      throw new Unhandled(event);
    }
  }

  private void granted(Granted granted, long at) {
    lastOffer = granted.offer();
    for (Allocation container : granted.containers()) {
      lastContainer = container.id().number();
      containers.add(container, false, at);
      if (container.master()) {
        master = container;
        requests.clear();
        rowCount = 0;
      } else {
        requireNonNull(requests.get(container.grant().key())).consume(container.grant());
        if (!granted.delivered()) {
          containers.fresh.add(container.id());
        }
      }
    }
    if (granted.delivered()) {
      Answered before = requireNonNull(answered);
      answered =
          new Answered(
              before.responseId(),
              Stream.concat(before.granted().stream(), granted.containers().stream()).toList(),
              before.ended());
    }
  }

  private void allocated(Allocated allocated, long at) {
    List<Allocation> delivered = freshContainers();
    Map<RequestKey, Set<String>> rewritten = update(allocated.asks(), at);
    for (Allocation container : delivered) {
      Set<String> rows = rewritten.get(container.grant().key());
      if (rows != null) {
        requireNonNull(requests.get(container.grant().key())).consumeAgain(container.grant(), rows);
      }
    }
    blacklist.addAll(allocated.blacklisted());
    allocated.unblacklisted().forEach(blacklist::remove);
    answered = new Answered(allocated.responseId(), delivered, List.copyOf(undeliveredExits));
    containers.fresh.clear();
    resizes.deliver();
    undeliveredExits.clear();
  }

  List<Allocation> freshContainers() {
    return containers.fresh.stream()
        .map(id -> requireNonNull(containers.live.get(id)).allocation())
        .toList();
  }

  /** Gives the names of the rows that were written, by key. */
  private Map<RequestKey, Set<String>> update(List<Ask> asks, long at) {
    Map<RequestKey, Set<String>> written = new HashMap<>();
    asks.stream()
        .collect(Collectors.groupingBy(Ask::key))
        .forEach(
            (key, rows) -> {
              Request request = requests.computeIfAbsent(key, unused -> new Request(Map.of()));
              rowCount -= request.rows().size();
              if (request.rows().isEmpty() && explicitKeys.around(key).isPresent()) {
                request.update(List.of(Ask.anywhere(key, 0, rows.get(0).size())), at);
              }
              request.update(rows, at);
              rowCount += request.rows().size();
              written.put(key, rows.stream().map(Ask::name).collect(Collectors.toSet()));
            });
    return written;
  }

  private void forget(List<RequestKey> keys) {
    explicitKeys.addAll(
        keys.stream().filter(key -> requireNonNull(requests.get(key)).isExplicit()).toList());
    keys.forEach(key -> rowCount -= requireNonNull(requests.remove(key)).rows().size());
  }

  private void containerEnded(Exit exit, long at) {
    Allocation container = requireNonNull(containers.live.get(exit.container())).allocation();
    if (containers.fresh.contains(container.id())) {
      requireNonNull(requests.get(container.grant().key())).restore(container.grant());
    } else if (outcome == null && !container.master()) {
      undeliveredExits.add(exit);
    }
    if (!resizes.growing.isEmpty() || !resizes.shrunk.isEmpty()) {
      stopGrowing(container.id());
      resizes.shrunk.remove(container.id());
    }
    containers.end(exit, at);
  }

  private void stopGrowing(ContainerKey container) {
    resizes.growing.remove(Resizes.keyOf(container));
    requests.remove(Resizes.keyOf(container));
  }
}
