package dev.bobbin.gateway;

import dev.bobbin.app.AppCommand.Kill;
import dev.bobbin.app.AppCommand.Submit;
import dev.bobbin.cluster.ActorCluster;
import dev.bobbin.entity.AskAgain;
import dev.bobbin.entity.Busy;
import dev.bobbin.entity.Command;
import dev.bobbin.entity.Refusal;
import dev.bobbin.entity.Reply;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.scheduler.Scheduler;
import dev.bobbin.scheduler.SchedulerCommand;
import dev.bobbin.wire.RpcServers;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Asks the actors on behalf of a caller, holding the call through a restart or a failover. */
public final class Actors {
  private static final Duration HOLD = Duration.ofMillis(RpcServers.HOLD_MS);
  private static final long REPEAT_MS = 300;
  private static final long MAX_BUSY_PAUSE_MS = 100;

  private final ActorCluster cluster;
  private final Database database;

  Actors(ActorCluster cluster, Database database) {
    this.cluster = cluster;
    this.database = database;
  }

  public void tell(Object to, Command command) {
    cluster.tell(to, command);
  }

  public <R extends Reply> R ask(Object to, Command command, Class<R> type)
      throws YarnException, IOException {
    return ask(to, command, type, HOLD);
  }

  public <R extends Reply> R askScheduler(SchedulerCommand command, Class<R> type)
      throws YarnException, IOException {
    return ask(Scheduler.ID, command, type);
  }

  public <R extends Reply> R ask(Object to, Command command, Class<R> type, Duration hold)
      throws YarnException, IOException {
    long start = System.nanoTime();
    Command current = command;
    try {
      for (long pauseMs = 1;
          System.nanoTime() - start < hold.toNanos();
          pauseMs = Math.min(MAX_BUSY_PAUSE_MS, 2 * pauseMs)) {
        Reply reply =
            await(
                cluster
                    .ask(
                        to.toString(),
                        current,
                        hold.minusNanos(System.nanoTime() - start).plusMillis(1))
                    .orElseThrow(
                        () ->
                            new StandbyException(
                                "This manager is joining the cluster, or is cut off from it.")),
                command,
                start);
        if (reply instanceof Refusal refusal) {
          throw Refusals.toException(refusal);
        }
        if (reply instanceof AskAgain again) {
          current = again.command();
        } else if (!(reply instanceof Busy)) {
          return type.cast(reply);
        }
        Thread.sleep(pauseMs);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StandbyException("The manager is stopping.");
    } catch (ExecutionException timedOut) {
      // Reported below.
    }
    throw new StandbyException(
        "The manager got no answer from %s within %d s. %s"
            .formatted(
                to,
                hold.toSeconds(),
                database.journalFailureSince(start).map(Throwable::getMessage).orElse(""))
            .strip());
  }

  private Reply await(ActorCluster.Question question, Command command, long start)
      throws InterruptedException, ExecutionException, YarnException, StandbyException {
    while (true) {
      try {
        return question.reply().get(REPEAT_MS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException e) {
        // A person waits for these. Masters and workers must outlast the full disk, so they retry.
        Optional<StorageException> full =
            database.journalFailureSince(start).filter(StorageException::isDiskFull);
        if (full.isPresent() && (command instanceof Submit || command instanceof Kill)) {
          throw Refusals.diskFull(full.get());
        }
        if (!cluster.isUp()) {
          throw new StandbyException("This manager has left the cluster.");
        }
        question.repeat().run();
      }
    }
  }
}
