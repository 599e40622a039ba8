package dev.bobbin.cli.master;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.settings.Causes;
import dev.bobbin.wire.TaskNotes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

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

  /**
   * With {@code withPort}, the launch counts only if the worker names the port that it has chosen.
   */
  void launch(
      Container container,
      Supplier<ContainerLaunchContext> context,
      @Nullable Consumer<String> withPort) {
    threads.execute(
        () -> {
          try {
            Map<String, ByteBuffer> reply = workers.startContainer(container, context.get());
            if (withPort != null) {
              withPort.accept(
                  UTF_8
                      .decode(
                          Optional.ofNullable(reply.get(TaskNotes.PORT_VARIABLE))
                              .orElseThrow(() -> new IOException("Its worker named no port.")))
                      .toString());
            }
          } catch (IOException | YarnException | RuntimeException e) {
            // A call that is repeated after a worker's restart fails if the first got through.
            if (withPort != null || !exists(container)) {
              fail(container, Causes.describe(e));
            }
          }
        });
  }

  /**
   * An earlier master may have died before it started the container. A worker that does not answer
   * may yet run it.
   */
  void confirm(Container inherited) {
    threads.execute(
        () -> {
          try {
            workers.getContainerStatus(inherited.getId(), inherited.getNodeId());
          } catch (YarnException e) {
            if (String.valueOf(e.getMessage()).contains(TaskNotes.UNKNOWN_CONTAINER)) {
              fail(inherited, "Its master was lost first.");
            }
          } catch (IOException | RuntimeException e) {
            // The manager reports its end, or the loss of its node.
          }
        });
  }

  private void fail(Container container, String error) {
    failures.add(new Failure(container.getId(), error));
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
