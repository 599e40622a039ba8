package dev.bobbin.cluster;

import static java.util.Objects.requireNonNull;

import akka.actor.BootstrapSetup;
import akka.actor.setup.ActorSystemSetup;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.AskPattern;
import akka.actor.typed.javadsl.Behaviors;
import akka.cluster.typed.Cluster;
import akka.cluster.typed.Join;
import akka.remote.artery.tcp.SSLEngineProviderSetup;
import dev.bobbin.entity.Command;
import dev.bobbin.entity.Envelope;
import dev.bobbin.entity.Post;
import dev.bobbin.entity.Reply;
import dev.bobbin.model.Task;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalSetup;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** This manager's actor system, as a member of the cluster. */
public final class ActorCluster implements Post, AutoCloseable {
  private static final long STOP_TIMEOUT_S = 20;

  private final ActorSystem<Envelope> system;
  private final Routes routes;

  private ActorCluster(ActorSystem<Envelope> system, Routes routes) {
    this.system = system;
    this.routes = routes;
  }

  public static ActorCluster start(
      Settings settings,
      ManagerSettings own,
      Path certificate,
      Database database,
      Consumer<Task> tasks,
      LongSupplier clock) {
    MutualTls tls = new MutualTls(ClusterCertificate.load(certificate));
    ActorSystemSetup setup =
        ActorSystemSetup.create(
            BootstrapSetup.create(AkkaSettings.from(settings)),
            new JournalSetup(database),
            SSLEngineProviderSetup.create(unused -> tls));
    ActorSystem<Envelope> system;
    try {
      system = ActorSystem.create(Behaviors.ignore(), "bobbin", setup);
    } catch (RuntimeException e) {
      throw new SetupException(
          "Cannot start the actor system: %s. If its port is in use, set %s."
              .formatted(Causes.describe(e), AkkaSettings.PORT_KEY),
          e);
    }
    Cluster cluster = Cluster.get(system);
    cluster.manager().tell(Join.create(cluster.selfMember().address()));
    Routes routes = new Routes(tasks, clock);
    routes.start(system, own.policy(), own.collectors());
    return new ActorCluster(system, routes);
  }

  @Override
  public void send(String to, Envelope envelope) {
    routes.send(to, envelope);
  }

  /** A command on its way, which can be sent again while the same reply is awaited. */
  public record Question(CompletableFuture<Reply> reply, Runnable repeat) {}

  public Question ask(String to, Command command, Duration timeout) {
    AtomicReference<Envelope> sent = new AtomicReference<>();
    // The guardian ignores its copy. Going through it is only the way to get a reply address.
    CompletionStage<Reply> reply =
        AskPattern.<Envelope, Reply>ask(
            system,
            replyTo -> {
              sent.set(new Envelope(command, replyTo, "", 0));
              return sent.get();
            },
            timeout,
            system.scheduler());
    Runnable repeat = () -> send(to, requireNonNull(sent.get()));
    repeat.run();
    return new Question(reply.toCompletableFuture(), repeat);
  }

  @Override
  public void close() {
    system.terminate();
    system
        .getWhenTerminated()
        .toCompletableFuture()
        .completeOnTimeout(akka.Done.done(), STOP_TIMEOUT_S, TimeUnit.SECONDS)
        .join();
  }
}
