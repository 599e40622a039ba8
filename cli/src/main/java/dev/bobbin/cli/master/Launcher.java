package dev.bobbin.cli.master;

import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Starts containers on their workers, off the master's heartbeat. */
final class Launcher {
  private static final int THREADS = 16;

  record Failure(ContainerId container, String error) {}

  private final NMClient workers = NMClient.createNMClient();
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final BlockingQueue<Failure> failures = new LinkedBlockingQueue<>();

  Launcher(Configuration conf) {
    workers.init(conf);
    workers.start();
  }

  void addTokens(List<NMToken> tokens) {
    tokens.forEach(
        token ->
            workers.getNMTokenCache().setToken(token.getNodeId().toString(), token.getToken()));
  }

  void launch(Container container, Supplier<ContainerLaunchContext> context) {
    threads.execute(
        () -> {
          try {
            workers.startContainer(container, context.get());
          } catch (IOException | YarnException | RuntimeException e) {
            // A call that is repeated after a worker's restart fails if the first got through.
            if (!exists(container)) {
              failures.add(new Failure(container.getId(), Causes.describe(e)));
            }
          }
        });
  }

  /** The launches that have failed since the last call. */
  List<Failure> takeFailures() {
    List<Failure> taken = new ArrayList<>();
    failures.drainTo(taken);
    return taken;
  }

  private boolean exists(Container container) {
    try {
      return workers.getContainerStatus(container.getId(), container.getNodeId()) != null;
    } catch (IOException | YarnException | RuntimeException e) {
      return false;
    }
  }
}
