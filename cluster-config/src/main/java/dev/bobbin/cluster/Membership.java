package dev.bobbin.cluster;

import akka.actor.AddressFromURIString;
import akka.cluster.Cluster;
import akka.cluster.ClusterEvent;
import akka.cluster.MemberStatus;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.MemberTable;
import dev.bobbin.persistence.MemberTable.Member;
import dev.bobbin.persistence.StorageException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One actor system's membership, as decided in the database: it founds or joins the cluster, evicts
 * others, and downs whoever has been evicted, itself included. While the database is down, it downs
 * nobody.
 */
final class Membership implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
  private static final long BEAT_MS = 200;

  /** Seeds that answer take under a second, unless their machine is overloaded. */
  private static final long JOIN_TIMEOUT_MS = 60_000;

  private final Cluster cluster;
  private final MemberTable table;
  private final String webAddress;
  private final Runnable giveUp;
  private final long uid;
  private final Eviction eviction = new Eviction();
  private final Thread thread = new Thread(this::run, "bobbin-membership");
  private volatile boolean closed;
  private volatile long lastBeatNanos = System.nanoTime();
  private long enteredAt = -1;
  private List<String> seeds = List.of();
  private boolean databaseDown;

  /** {@code giveUp} ends this actor system, so that a new one can join. */
  Membership(Cluster cluster, Database database, String webAddress, Runnable giveUp) {
    this.cluster = cluster;
    this.table = new MemberTable(database);
    this.webAddress = webAddress;
    this.giveUp = giveUp;
    uid = cluster.selfUniqueAddress().longUid();
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /**
   * Whether this member may have been evicted without any way to hear of it. It must then serve
   * nobody: its actors would answer idle heartbeats from stale state, and keep workers and masters
   * from moving to the real ones.
   */
  boolean isCutOff() {
    return System.nanoTime() - lastBeatNanos > TimeUnit.MILLISECONDS.toNanos(Eviction.PAUSED_MS)
        && !cluster.state().getUnreachable().isEmpty();
  }

  /** Call it once the actor system has ended: until then the member may still write. */
  @Override
  public void close() {
    closed = true;
    Uninterruptibles.joinUninterruptibly(thread);
  }

  private void run() {
    try (table) {
      while (!closed) {
        step();
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(BEAT_MS));
      }
      table.leave(uid);
    } catch (StorageException e) {
      LOG.debug("The other managers will evict this one instead.", e);
    }
  }

  private void step() {
    // Read first: a member that is here has entered the table, so a missing row means eviction.
    ClusterEvent.CurrentClusterState state = cluster.state();
    try {
      List<Member> members =
          table.beat(uid, cluster.selfMember().status().equals(MemberStatus.up()));
      if (databaseDown) {
        LOG.info("The database answers again.");
      }
      databaseDown = false;
      lastBeatNanos = System.nanoTime();
      long now = Math.floorDiv(System.nanoTime(), 1_000_000);
      List<Member> others = members.stream().filter(member -> member.uid() != uid).toList();
      if (enteredAt < 0) {
        approach(others, now);
      } else if (others.size() == members.size()) {
        quit("This manager was evicted from the cluster.");
      } else if (!state.getMembers().iterator().hasNext()) {
        // The managers that it was joining may have died meanwhile.
        if (now - enteredAt > JOIN_TIMEOUT_MS
            || (!seeds.isEmpty()
                && others.stream()
                    .noneMatch(member -> member.joined() && seeds.contains(member.address())))) {
          quit(
              "Cannot join the managers at %s. Check the network, and that all have the same certificate."
                  .formatted(others.stream().map(Member::address).toList()));
        }
        evictSilent(others, now);
      } else {
        watch(state, others, now);
      }
    } catch (StorageException e) {
      if (!databaseDown) {
        LOG.warn("{} Containers run on, and calls wait.", e.getMessage());
      }
      databaseDown = true;
    }
  }

  /**
   * Enters once some member is seen to be alive, or all are gone. Those of a crashed cluster are
   * evicted first.
   */
  private void approach(List<Member> others, long now) {
    evictSilent(others, now);
    if (others.stream().anyMatch(Member::joined)
        && others.stream().noneMatch(member -> member.joined() && eviction.isBeating(member))) {
      return;
    }
    String own = cluster.selfAddress().toString();
    seeds = table.enter(uid, own, webAddress);
    enteredAt = now;
    if (seeds.isEmpty()) {
      LOG.info("Founding the cluster.");
      cluster.join(cluster.selfAddress());
    } else {
      // A node that finds itself first among its seeds would found a cluster of its own.
      cluster.joinSeedNodes(
          seeds.stream()
              .filter(seed -> !seed.equals(own))
              .map(AddressFromURIString::parse)
              .toList());
    }
  }

  private void watch(ClusterEvent.CurrentClusterState state, List<Member> others, long now) {
    Set<Long> unreachable =
        state.getUnreachable().stream()
            .map(member -> member.uniqueAddress().longUid())
            .collect(Collectors.toSet());
    List<akka.cluster.Member> peers =
        Streams.stream(state.getMembers())
            .filter(member -> member.uniqueAddress().longUid() != uid)
            .toList();
    Set<Long> reachable =
        peers.stream()
            .map(member -> member.uniqueAddress().longUid())
            .filter(id -> !unreachable.contains(id))
            .collect(Collectors.toSet());
    Set<Long> listed =
        others.stream().map(Member::uid).collect(Collectors.toCollection(HashSet::new));
    listed.removeAll(evict(eviction.observe(others, reachable, unreachable, now)));
    peers.stream()
        .filter(
            peer ->
                !listed.contains(peer.uniqueAddress().longUid())
                    && !peer.status().equals(MemberStatus.down()))
        .forEach(peer -> cluster.down(peer.address()));
  }

  /** From outside the cluster, where Akka knows nobody. */
  private void evictSilent(List<Member> others, long now) {
    evict(
        eviction.observe(others, Set.of(), Set.of(), now).stream()
            .filter(Eviction.Verdict::silent)
            .toList());
  }

  private Set<Long> evict(List<Eviction.Verdict> verdicts) {
    Set<Long> evicted = new HashSet<>();
    for (Eviction.Verdict verdict : verdicts) {
      Member member = verdict.member();
      if (verdict.silent() ? table.evictSilent(member) : table.evict(member.uid(), uid)) {
        LOG.warn("Evicted the manager at {}: {}.", member.webAddress(), verdict.reason());
        evicted.add(member.uid());
      }
    }
    return evicted;
  }

  private void quit(String reason) {
    if (!closed && !cluster.isTerminated()) {
      LOG.warn("{} It starts afresh.", reason);
    }
    closed = true;
    cluster.down(cluster.selfAddress());
    giveUp.run();
  }
}
