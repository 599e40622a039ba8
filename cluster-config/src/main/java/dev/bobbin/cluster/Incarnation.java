package dev.bobbin.cluster;

import akka.actor.BootstrapSetup;
import akka.actor.setup.ActorSystemSetup;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.Behaviors;
import akka.cluster.Cluster;
import akka.cluster.MemberStatus;
import akka.remote.artery.tcp.SSLEngineProviderSetup;
import com.typesafe.config.Config;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalSetup;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.SetupException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One actor system of a manager. It lasts until the manager stops, or is evicted. */
final class Incarnation {
  private static final long STOP_TIMEOUT_S = 30;

  final ActorSystem<Object> system;
  final Routes routes;
  final Cluster cluster;
  private final @Nullable Membership membership;

  Incarnation(
      Config config, MutualTls tls, ManagerSettings settings, Database database, Routes routes) {
    AtomicLong uid = new AtomicLong();
    ActorSystemSetup setup =
        ActorSystemSetup.create(
            BootstrapSetup.create(config),
            new JournalSetup(database, uid::get),
            SSLEngineProviderSetup.create(unused -> tls));
    try {
      system = ActorSystem.create(Behaviors.ignore(), "bobbin", setup);
    } catch (RuntimeException e) {
      throw new SetupException(
          "Cannot start the actor system: %s. If its port is in use, set %s."
              .formatted(Causes.describe(e), ManagerKeys.CLUSTER_PORT),
          e);
    }
    StalledStreams.endWith(system);
    this.routes = routes;
    cluster = Cluster.get(system);
    uid.set(cluster.selfUniqueAddress().longUid());
    // The lock on the data directory already makes a manager on SQLite the only one.
    membership =
        database.isShared()
            ? new Membership(cluster, database, settings.collectors().address(), system::terminate)
            : null;
    if (membership == null) {
      cluster.join(cluster.selfAddress());
    } else {
      membership.start();
    }
    routes.start(system, settings.policy(), settings.collectors());
  }

  boolean isUp() {
    return !cluster.isTerminated()
        && cluster.selfMember().status().equals(MemberStatus.up())
        && (membership == null || !membership.isCutOff());
  }

  /** Leaves the cluster, if it is still in it, handing its entities over. */
  void stop() {
    system.terminate();
    system
        .getWhenTerminated()
        .toCompletableFuture()
        .copy()
        .completeOnTimeout(akka.Done.done(), STOP_TIMEOUT_S, TimeUnit.SECONDS)
        .join();
    if (membership != null) {
      membership.close();
    }
  }
}
