package dev.bobbin.placement.ledger;

import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Patience;
import dev.bobbin.model.Progress;
import dev.bobbin.model.QueuePosition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The scheduler's copy of an attempt. */
public final class Tenant {
  public final AttemptId id;

  /** Its open requests, less the grants that it has yet to judge. */
  public final Map<RequestKey, Request> requests = new HashMap<>();

  public final Map<ContainerKey, Holding> containers = new LinkedHashMap<>();

  /** Its accounts, by label. */
  public final Map<String, Seat> seats = new TreeMap<>();

  public String user = "";
  public QueuePosition placement = new QueuePosition("", 0);
  public String home = "";
  public boolean wantsMaster;
  public boolean ended;
  public long rows;
  public Progress progress = Progress.NONE;
  public Set<NodeId> avoid = Set.of();
  public long avoidFirmlyUntil;
  public Set<String> blacklist = Set.of();
  public Terms terms = Terms.NONE;
  public Map<RequestKey, Placing> placings = Map.of();

  /** The version of the attempt that this copies; -1 until it has synced in this epoch. */
  public long version = -1;

  public long heardAt;

  /** One offer is out at a time. Grants made meanwhile gather into the next. */
  public List<Holding> offered = List.of();

  public List<Holding> unoffered = new ArrayList<>();
  public long offerNumber;
  public final Patience offerPatience = new Patience();
  public List<ContainerKey> warned = List.of();
  public List<ContainerKey> doomed = List.of();

  public Tenant(AttemptId id) {
    this.id = id;
  }

  public Placing placingOf(RequestKey key) {
    return placings.isEmpty() || wantsMaster
        ? Placing.NONE
        : placings.getOrDefault(key, Placing.NONE);
  }

  public int holdingCount() {
    return containers.size() + offered.size() + unoffered.size();
  }

  public Stream<Holding> holdings() {
    return Stream.of(containers.values(), offered, unoffered).flatMap(Collection::stream);
  }
}
