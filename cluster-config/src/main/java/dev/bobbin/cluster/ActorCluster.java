package dev.bobbin.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import com.typesafe.config.Config;
import dev.bobbin.engine.Message;
import dev.bobbin.engine.Probe;
import dev.bobbin.entity.Envelope;
import dev.bobbin.entity.Post;
import dev.bobbin.model.Reply;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.Task;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This manager's place in the actor cluster. If it is evicted, it joins again with a new actor
 * system.
 */
public final class ActorCluster implements Post, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ActorCluster.class);
  private static final Duration RETRY = Duration.ofMillis(500);
  private static final Duration POLL = Duration.ofMillis(10);

  /** A command on its way, which can be sent again while the same reply is awaited. */
  public record Question(CompletionStage<Reply> reply, Runnable repeat) {}

  private final Supplier<Incarnation> incarnations;
  private final Database database;
  private volatile Incarnation current;
  private volatile boolean closed;

  private ActorCluster(Supplier<Incarnation> incarnations, Database database) {
    this.incarnations = incarnations;
    this.database = database;
    current = incarnations.get();
  }

  public static ActorCluster start(
      Settings settings,
      ManagerSettings own,
      Path certificate,
      Database database,
      Consumer<Task> tasks,
      LongSupplier clock,
      Function<String, Probe> probes) {
    MutualTls tls = new MutualTls(ClusterCertificate.load(certificate));
    Config config = AkkaSettings.from(settings, database.isShared());
    ActorCluster cluster =
        new ActorCluster(
            () -> new Incarnation(config, tls, own, database, new Routes(tasks, clock, probes)),
            database);
    Thread rejoin = new Thread(cluster::rejoinWhenEvicted, "bobbin-rejoin");
    rejoin.setDaemon(true);
    rejoin.start();
    return cluster;
  }

  /** Whether this manager is a full member now. */
  public boolean isUp() {
    return current.isUp();
  }

  /** Whether no other member has been in the cluster for longer. */
  public boolean isOldest() {
    int own = current.cluster.selfMember().upNumber();
    return current.cluster.state().members().forall(member -> member.upNumber() >= own);
  }

  public void awaitUp() {
    while (!isUp()) {
      Uninterruptibles.sleepUninterruptibly(POLL);
    }
  }

  /** Changes whenever entities may have lost their home, and so need waking. */
  public Object topology() {
    return isUp()
        ? current
            .cluster
            .state()
            .members()
            .toList()
            .map(member -> member.uniqueAddress() + " " + member.status())
        : List.of();
  }

  public List<MemberView> members() {
    return MemberView.of(current, database);
  }

  @Override
  public void send(Message<?> message, String from, long order) {
    current.routes.send(message, from, order);
  }

  /** Empty while this manager is not a member. */
  public <C extends Command> Optional<Question> ask(Address<C> to, C command, Duration timeout) {
    Incarnation member = current;
    if (!member.isUp()) {
      return Optional.empty();
    }
    return ReplyAddress.open(member.system, timeout)
        .map(
            address -> {
              Runnable send =
                  () -> member.routes.send(to, new Envelope<>(command, address.ref(), "", 0));
              send.run();
              return new Question(address.reply(), send);
            });
  }

  @Override
  public synchronized void close() {
    closed = true;
    current.stop();
  }

  private void rejoinWhenEvicted() {
    while (!closed) {
      current.system.getWhenTerminated().toCompletableFuture().join();
      try {
        replace();
      } catch (RuntimeException e) {
        LOG.warn("Cannot rejoin the cluster yet: {}", Causes.describe(e));
        Uninterruptibles.sleepUninterruptibly(RETRY);
      }
    }
  }

  private synchronized void replace() {
    if (!closed) {
      current.stop();
      current = incarnations.get();
    }
  }
}
