package dev.bobbin.bench.load;

import dev.bobbin.harness.Cluster;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.security.token.Token;

/** Puts a {@link Load} on managers. Any error, duplicate id or over-committed node throws. */
public final class Generator implements AutoCloseable {
  /**
   * What one stretch of time saw. {@code nodeLocal} is a share of the requests that named a host.
   */
  public record Window(long containers, double seconds, double nodeLocal, long slowestCallMs) {}

  private static final int REGISTERING_AT_ONCE = 100;

  private final Loop loop = new Loop();
  private final Tally tally = new Tally();
  private final Load load;
  private final List<SimulatedMaster> masters = new ArrayList<>();
  private int registering;

  public Generator(Load load) throws IOException {
    this.load = load;
  }

  /**
   * Nodes and masters are dealt out to the managers in turn. The tokens are one for each master.
   */
  public void connect(
      List<InetSocketAddress> trackers,
      List<InetSocketAddress> schedulers,
      Callable<List<Token<?>>> submit)
      throws Exception {

    List<SimulatedNode> nodes = new ArrayList<>();
    Map<String, SimulatedNode> byHost = new HashMap<>();

    for (int i = 0; i < load.nodes(); i++) {
      SimulatedNode node = new SimulatedNode(i, loop, trackers.get(i % trackers.size()), tally);
      nodes.add(node);
      byHost.put(node.host, node);
      node.register(admit());
    }
    awaitRegistered(0);
    for (Token<?> token : during(submit)) {
      int i = masters.size();
      masters.add(
          new SimulatedMaster(
              i, loop, schedulers.get(i % schedulers.size()), token, load, nodes, byHost, tally));
      masters.get(i).register(admit());
    }
    awaitRegistered(0);
    masters.forEach(SimulatedMaster::begin);
  }

  /** Keeps the load going while the work is done. */
  public <T> T during(Callable<T> work) throws Exception {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    while (!task.isDone()) {
      loop.runFor(Duration.ofMillis(10));
    }
    return task.get();
  }

  /** Raises the load from little to all of it, a step each second. */
  public void rampUp(int seconds) throws IOException {
    for (int step = 1; step <= seconds; step++) {
      int each = load.outstanding() / load.applications() * step / seconds;
      masters.forEach(master -> master.keepOutstanding(each));
      loop.runFor(Duration.ofSeconds(1));
    }
  }

  public Window run(Duration time) throws IOException {
    tally.completed = 0;

    tally.preferring = 0;
    tally.nodeLocal = 0;
    tally.slowestCallMs = 0;
    long start = System.nanoTime();
    loop.runFor(time);
    return new Window(
        tally.completed,
        (System.nanoTime() - start) / 1e9,
        (double) tally.nodeLocal / Math.max(1, tally.preferring),
        tally.slowestCallMs);
  }

  @Override
  public void close() throws IOException {
    loop.close();
  }

  private Runnable admit() throws IOException {
    awaitRegistered(REGISTERING_AT_ONCE);
    registering++;
    return () -> registering--;
  }

  private void awaitRegistered(int allBut) throws IOException {
    long deadline = Loop.now() + Cluster.PATIENCE.toMillis();
    while (registering > allBut) {
      if (Loop.now() > deadline) {
        throw new IOException(registering + " registrations got no answer.");
      }
      loop.runFor(Duration.ofMillis(2));
    }
  }
}
