package dev.bobbin.gateway.core;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import dev.bobbin.cluster.ActorCluster;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Reply;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand.DescribeApp;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.AppCommand.Submit;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AskAgain;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.Command;
import dev.bobbin.wire.RpcServers;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** Asks the actors on behalf of a caller, holding the call through a restart or a failover. */
public final class Actors implements AutoCloseable {
  public static final Duration HOLD = Duration.ofMillis(RpcServers.HOLD_MS);
  private static final long REPEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
  private static final int CALLS_PER_REPEAT = 32;

  /** Far longer than a row takes, so that the copies of a large call never pile up at its actor. */
  private static final long NANOS_PER_ROW = 30_000;

  private static final long SWEEP_MS = 50;
  private static final long MAX_BUSY_PAUSE_MS = 100;
  private static final int REPLY_THREADS = Runtime.getRuntime().availableProcessors();

  private final ActorCluster cluster;
  private final Database database;
  private final Set<Call<?, ?>> unanswered = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService timer =
      new ScheduledThreadPoolExecutor(
          1, Threads.named("calls"), new ThreadPoolExecutor.DiscardPolicy());

  /** The RPC ports bound its queue. Once it has stopped, the last refusals still go out. */
  private final ExecutorService replies =
      new ThreadPoolExecutor(
          REPLY_THREADS,
          REPLY_THREADS,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Threads.named("replies"),
          (work, stopped) -> work.run());

  private Object topology = "";

  public Actors(ActorCluster cluster, Database database) {
    this.cluster = cluster;
    this.database = database;
    // One sweep for all calls: a timer for each would cost more than most calls do.
    var unused =
        timer.scheduleWithFixedDelay(this::sweep, SWEEP_MS, SWEEP_MS, TimeUnit.MILLISECONDS);
  }

  public <C extends Command> void tell(Address<C> to, C command) {
    cluster.tell(to, command);
  }

  public <C extends Command, R extends Reply> R ask(Address<C> to, C command, Class<R> type)
      throws YarnException, IOException {
    return ask(to, command, type, HOLD);
  }

  public AppView app(AppId id) throws YarnException, IOException {
    return ask(Address.to(id), new DescribeApp(), AppView.class);
  }

  <C extends Command, R extends Reply> R ask(Address<C> to, C command, Class<R> type, Duration hold)
      throws YarnException, IOException {
    try {
      return new Call<>(to, command, type, hold).start().get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw stopping();
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      Throwables.throwIfInstanceOf(cause, YarnException.class);
      Throwables.throwIfInstanceOf(cause, IOException.class);
      throw new IllegalStateException(cause);
    }
  }

  /**
   * Holds no thread. What follows the answer runs on one of a few of its own, never on an actor's,
   * and must not block.
   */
  public <C extends Command, R extends Reply> CompletableFuture<R> askLater(
      Address<C> to, C command, Class<R> type) {
    return new Call<>(to, command, type, HOLD)
        .start()
        .whenCompleteAsync((reply, failure) -> {}, replies);
  }

  @Override
  public void close() {
    timer.shutdownNow();
    unanswered.forEach(call -> call.fail(stopping()));
    replies.shutdown();
  }

  /** Many calls wait when the actors are slow, and repeating them all would make that worse. */
  private void sweep() {
    if (unanswered.isEmpty()) {
      return;
    }
    Object latest = cluster.topology();
    long patienceNanos =
        latest.equals(topology)
            ? REPEAT_NANOS * (1 + unanswered.size() / CALLS_PER_REPEAT)
            : REPEAT_NANOS;
    topology = latest;
    unanswered.forEach(call -> call.repeatAfter(patienceNanos));
  }

  private static StandbyException stopping() {
    return new StandbyException("The manager is stopping.");
  }

  /** One command, repeated until it is answered or its time is up. */
  private final class Call<C extends Command, R extends Reply> {
    private final Address<C> to;
    private final C command;
    private final Class<R> type;
    private final Duration hold;
    private final long start = System.nanoTime();
    private final CompletableFuture<R> answer = new CompletableFuture<>();
    private volatile @Nullable Runnable repeat;
    private volatile long sentAt;

    Call(Address<C> to, C command, Class<R> type, Duration hold) {
      this.to = to;
      this.command = command;
      this.type = type;
      this.hold = hold;
    }

    CompletableFuture<R> start() {
      unanswered.add(this);
      if (timer.isShutdown()) {
        fail(stopping());
      } else {
        send(command, 1);
      }
      return answer;
    }

    private void send(C current, long pauseMs) {
      sentAt = System.nanoTime();
      Duration left = hold.minusNanos(sentAt - start);
      if (left.isNegative()) {
        timeOut();
        return;
      }
      Optional<ActorCluster.Question> question = cluster.ask(to, current, left.plusMillis(1));
      if (question.isEmpty()) {
        fail(new StandbyException("This manager is joining the cluster, or is cut off from it."));
        return;
      }
      repeat = question.get().repeat();
      // Without an executor, Scala's stage would start a thread for each answer.
      var unused =
          question
              .get()
              .reply()
              .whenCompleteAsync((reply, failure) -> take(reply, current, pauseMs), Runnable::run);
    }

    private void take(@Nullable Reply reply, C current, long pauseMs) {
      repeat = null;
      if (reply == null) {
        timeOut();
      } else if (reply instanceof Refusal refusal) {
        fail(Refusals.toException(refusal));
      } else if (reply instanceof AskAgain || reply instanceof Busy) {
        C next =
            reply instanceof AskAgain again ? to.kind().commands().cast(again.command()) : current;
        var unused =
            timer.schedule(
                () -> send(next, Math.min(MAX_BUSY_PAUSE_MS, 2 * pauseMs)),
                pauseMs + TimeUnit.NANOSECONDS.toMillis(sizeNanos() / 10),
                TimeUnit.MILLISECONDS);
      } else if (type.isInstance(reply)) {
        unanswered.remove(this);
        answer.complete(type.cast(reply));
      } else {
        fail(
            new IllegalStateException(
                "%s answered with a %s.".formatted(to, reply.getClass().getSimpleName())));
      }
    }

    private void repeatAfter(long patienceNanos) {
      Runnable again = repeat;
      if (again == null || System.nanoTime() - sentAt < patienceNanos + sizeNanos()) {
        return;
      }
      sentAt = System.nanoTime();
      // A person waits for these. Masters and workers must outlast the full disk, so they retry.
      Optional<StorageException> full =
          database.journalFailureSince(start).filter(StorageException::isDiskFull);
      if (full.isPresent() && (command instanceof Submit || command instanceof Kill)) {
        fail(Refusals.diskFull(full.get()));
      } else if (!cluster.isUp()) {
        fail(new StandbyException("This manager has left the cluster."));
      } else {
        again.run();
      }
    }

    private long sizeNanos() {
      return NANOS_PER_ROW * command.rows();
    }

    private void timeOut() {
      fail(
          new StandbyException(
              "The manager got no answer from %s within %d s. %s"
                  .formatted(
                      to.id(),
                      hold.plusMillis(500).toSeconds(),
                      database.journalFailureSince(start).map(Throwable::getMessage).orElse(""))
                  .strip()));
    }

    private void fail(Exception cause) {
      unanswered.remove(this);
      answer.completeExceptionally(cause);
    }
  }
}
