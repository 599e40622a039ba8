package dev.bobbin.worker.exec;

import dev.bobbin.wire.Exec;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.node.Chores;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.yarn.api.records.ContainerId;

/** The open sessions of {@code bobbin exec}, by their secrets. They end with the worker. */
public final class Sessions implements AutoCloseable {
  private static final int MAX_PER_CONTAINER = 16;

  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final Containers containers;
  private final Map<String, Session> open = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool(Chores.daemons("exec"));

  public Sessions(Containers containers) {
    this.containers = containers;
  }

  public synchronized Exec.Opened start(ContainerId container, Exec.Start start)
      throws IOException {
    if (open.values().stream().filter(session -> session.container.equals(container)).count()
        >= MAX_PER_CONTAINER) {
      throw new IOException(
          "%s has %d sessions, which is the limit.".formatted(container, MAX_PER_CONTAINER));
    }
    String secret = UUID.randomUUID().toString();
    open.put(secret, new Session(container, containers.enter(container, start), threads));
    return new Exec.Opened(secret);
  }

  public Exec.Output turn(ContainerId container, Exec.Turn turn)
      throws IOException, InterruptedException {
    Session session = open.get(turn.session());
    if (session == null || !session.container.equals(container)) {
      throw new IOException("The session has ended.");
    }
    if (turn.input() != null) {
      return session.send(Base64.getDecoder().decode(turn.input()));
    }
    Exec.Output output = session.receive();
    if (output.exitCode() != null) {
      end(turn.session());
    }
    return output;
  }

  /** Ends those whose user has gone. */
  public void sweep() {
    open.forEach(
        (secret, session) -> {
          if (session.idleFor().compareTo(PATIENCE) > 0) {
            end(secret);
          }
        });
  }

  @Override
  public void close() {
    open.keySet().forEach(this::end);
    threads.shutdownNow();
  }

  private void end(String secret) {
    Optional.ofNullable(open.remove(secret)).ifPresent(Session::close);
  }
}
