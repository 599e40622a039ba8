package dev.bobbin.bench.load;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;

/** Puts a load on managers. Any error, duplicate id or over-committed node throws. */
public final class Generator implements AutoCloseable {
  /**
   * What one stretch of time saw. {@code nodeLocal} is a share of the requests that named a host.
   */
  public record Window(
      long containers,
      long jobs,
      double seconds,
      double nodeLocal,
      long slowestCallMs,
      long slowestAllocateMs) {}

  private static final int REGISTERING_AT_ONCE = 100;
  private static final ResourceProto NODE =
      ResourceProto.newBuilder().setMemory(Load.SLOTS * 1024).setVirtualCores(Load.SLOTS).build();

  private final Loop loop = new Loop();
  private final int port = Host.freePorts();
  private final Site site;
  private final List<SteadyMaster> masters = new ArrayList<>();
  private JobStream jobs;
  private int registering;

  /** {@code sampling}: whether containers that last have their samples sent. */
  public Generator(Managers managers, boolean bobbin, boolean sampling) throws IOException {
    site =
        new Site(
            loop,
            managers,
            bobbin,
            new Tally(),
            new ArrayList<>(),
            new HashMap<>(),
            sampling ? new UsageWrites() : null);
  }

  public void addNodes(int count) throws IOException {
    addNodes(Collections.nCopies(count, NODE));
  }

  public void addNodes(List<ResourceProto> capacities) throws IOException {
    for (ResourceProto capacity : capacities) {
      SimulatedNode node = new SimulatedNode(site.nodes().size(), port, capacity, site);
      site.nodes().add(node);
      site.byHost().put(node.host, node);
      node.register(admit());
    }
    runUntil(() -> registering == 0, Cluster.PATIENCE);
  }

  /** The tokens are one for each unmanaged master. */
  public void addMasters(Load load, Callable<List<Token<?>>> submit) throws Exception {
    for (Token<?> token : during(submit)) {
      SteadyMaster master = new SteadyMaster(masters.size(), site, token, load);
      masters.add(master);
      master.register(admit()::run);
    }
    runUntil(() -> registering == 0, Cluster.PATIENCE);
    masters.forEach(SimulatedMaster::begin);
  }

  /** Managers launch masters there, and probe a node whose containers are slow to be reported. */
  public void openPorts() throws IOException {
    for (SimulatedNode node : site.nodes()) {
      ContainerPort.open(loop, node, request -> jobs.launch(node, request));
    }
  }

  /** Keeps this many of the jobs live. */
  public void startJobs(Iterator<Job> all, int live) throws IOException {
    jobs = new JobStream(site, all, false);
    openPorts();
    for (int i = 0; i < live; i++) {
      jobs.submitNext();
    }
  }

  /** From now on tasks end by the clock, and not together on their node's heartbeat. */
  public void endTasksByTheClock() {
    site.nodes().forEach(node -> node.byTheClock = true);
  }

  /** Submits each job so many milliseconds from now. */
  public void startJobs(SortedMap<Long, Job> byOffset) throws IOException {
    jobs = new JobStream(site, byOffset.values().iterator(), true);
    openPorts();
    long start = Loop.now();
    byOffset.keySet().forEach(offset -> loop.at(start + offset, jobs::submitNext));
  }

  /**
   * Starts a container that a master outside the generator was granted. It runs until it is
   * stopped.
   */
  public void start(ContainerProto container) throws IOException {
    site.byHost()
        .get(container.getNodeId().getHost())
        .start(container.getId(), container.getResource(), SimulatedNode.FOR_EVER);
  }

  public Window finishJobs(Duration patience) throws IOException {
    return measure(() -> runUntil(jobs::isOver, patience));
  }

  /** Until every master holds what it wants, with so many more for each. */
  public Window satisfy(int more) throws IOException {
    masters.forEach(
        master -> {
          master.outstanding += more;
          master.plan();
        });
    return measure(
        () -> runUntil(() -> masters.stream().allMatch(SteadyMaster::hasAll), Cluster.PATIENCE));
  }

  /** Keeps the load going while the work is done. */
  public <T> T during(Callable<T> work) throws Exception {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    runUntil(task::isDone, Duration.ofHours(1));
    return task.get();
  }

  /** Raises the load from little to all of it, a step each second. */
  public void rampUp(Load load, int seconds) throws IOException {
    for (int step = 1; step <= seconds; step++) {
      int each = load.outstanding() / load.applications() * step / seconds;
      masters.forEach(master -> master.outstanding = each);
      loop.runFor(Duration.ofSeconds(1));
    }
  }

  public Window run(Duration time) throws IOException {
    return measure(() -> loop.runFor(time));
  }

  /** What has happened since the last window. */
  public Window sinceLast() {
    return site.tally().take();
  }

  @Override
  public void close() throws IOException {
    if (site.usage() != null) {
      site.usage().close();
    }
    loop.close();
  }

  private Window measure(Loop.Step step) throws IOException {
    sinceLast();
    step.run();
    return sinceLast();
  }

  private Runnable admit() throws IOException {
    runUntil(() -> registering <= REGISTERING_AT_ONCE, Cluster.PATIENCE);
    registering++;
    return () -> registering--;
  }

  private void runUntil(BooleanSupplier condition, Duration patience) throws IOException {
    long deadline = Loop.now() + patience.toMillis();
    while (!condition.getAsBoolean()) {
      if (Loop.now() > deadline) {
        throw new IOException("The managers were not done within " + patience);
      }
      loop.runFor(Duration.ofMillis(2));
    }
  }
}
