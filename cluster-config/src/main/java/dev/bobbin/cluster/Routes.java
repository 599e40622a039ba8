package dev.bobbin.cluster;

import static java.util.Objects.requireNonNull;

import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.Behavior;
import akka.actor.typed.Props;
import akka.actor.typed.SupervisorStrategy;
import akka.actor.typed.javadsl.Behaviors;
import akka.cluster.Cluster;
import akka.cluster.sharding.typed.ShardingEnvelope;
import akka.cluster.sharding.typed.ShardingMessageExtractor;
import akka.cluster.sharding.typed.javadsl.ClusterSharding;
import akka.cluster.sharding.typed.javadsl.Entity;
import akka.cluster.sharding.typed.javadsl.EntityTypeKey;
import akka.cluster.typed.ClusterSingleton;
import akka.cluster.typed.SingletonActor;
import dev.bobbin.app.RMApp;
import dev.bobbin.attempt.RMAppAttempt;
import dev.bobbin.attempt.StandIn;
import dev.bobbin.collector.AppCollector;
import dev.bobbin.collector.CollectorPolicy;
import dev.bobbin.engine.Message;
import dev.bobbin.engine.Probe;
import dev.bobbin.entity.Envelope;
import dev.bobbin.entity.Mail;
import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Post;
import dev.bobbin.entity.Surroundings;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Policy;
import dev.bobbin.node.NodeManager;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.SchedulerCommand;
import dev.bobbin.protocol.Task;
import dev.bobbin.scheduler.Scheduler;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Starts the sharded entities and the scheduler, and finds the way to them. */
final class Routes implements Post {
  /** The way to the actors of one kind. */
  private interface Route<C extends Command> {
    void send(Object key, Envelope<C> envelope);

    /** For a command that another manager has sent here. It is never sent back by a guess. */
    default void arrive(String key, Envelope<C> envelope) {
      send(key, envelope);
    }
  }

  /** Straight to an actor here, by the courier to the manager that should have it, or by Akka. */
  private record ToEntities<C extends Command>(
      Kind<C> kind,
      Function<String, ?> keyOf,
      Map<Object, ActorRef<Mail<C>>> here,
      Function<Object, @Nullable String> peer,
      Courier courier,
      BiConsumer<String, Envelope<C>> akka)
      implements Route<C> {
    @Override
    public void send(Object key, Envelope<C> envelope) {
      ActorRef<Mail<C>> entity = here.get(key);
      String manager = entity == null ? peer.apply(key) : null;
      if (entity != null) {
        entity.tell(envelope);
      } else if (manager != null) {
        courier.send(manager, kind.name(), key.toString(), envelope);
      } else {
        akka.accept(key.toString(), envelope);
      }
    }

    @Override
    public void arrive(String key, Envelope<C> envelope) {
      ActorRef<Mail<C>> entity = here.get(keyOf.apply(key));
      if (entity != null) {
        entity.tell(envelope);
      } else {
        akka.accept(key, envelope);
      }
    }
  }

  /** What all routes of one actor system use. */
  private record Ways(ActorSystem<?> system, LocalEntities local, Peers peers, Courier courier) {}

  private final Consumer<Task> tasks;
  private final LongSupplier clock;
  private final Function<String, Probe> probes;

  /** Another manager can wake an entity here before the last region has started. */
  private final CompletableFuture<Map<String, Route<?>>> routes = new CompletableFuture<>();

  Routes(Consumer<Task> tasks, LongSupplier clock, Function<String, Probe> probes) {
    this.probes = probes;
    this.tasks = tasks;
    this.clock = clock;
  }

  void start(ActorSystem<?> system, Policy policy, CollectorPolicy collectors) {
    LocalEntities local = new LocalEntities(system);
    Cluster cluster = Cluster.get(system);
    Ways ways =
        new Ways(
            system,
            local,
            new Peers(cluster),
            new Courier(system, cluster.selfAddress().toString(), this::arrive));
    Map<Object, ActorRef<Mail<SchedulerCommand>>> schedulerHere = new ConcurrentHashMap<>();
    ActorRef<Mail<SchedulerCommand>> scheduler =
        ClusterSingleton.get(system)
            .init(
                SingletonActor.of(
                    Behaviors.<Mail<SchedulerCommand>>setup(
                        context -> {
                          local.track(schedulerHere, Address.SCHEDULER.key(), context.getSelf());
                          return restarting(
                              Kind.SCHEDULER, around -> new Scheduler(policy, around), self -> {});
                        }),
                    Kind.SCHEDULER.name()));
    ActorRef<Task.CallStandIn> standIns =
        system.systemActorOf(StandIn.keeper(this, clock), "stand-ins", Props.empty());

    Route<SchedulerCommand> toScheduler =
        new ToEntities<>(
            Kind.SCHEDULER,
            key -> key,
            schedulerHere,
            key -> ways.peers().ofScheduler(),
            ways.courier(),
            (key, envelope) -> scheduler.tell(envelope));
    Route<Task> toTasks =
        (key, envelope) -> {
          if (envelope.command() instanceof Task.CallStandIn call) {
            standIns.tell(call);
          } else {
            tasks.accept(envelope.command());
          }
        };
    routes.complete(
        Map.of(
            Kind.SCHEDULER.name(),
            toScheduler,
            Kind.TASKS.name(),
            toTasks,
            Kind.ATTEMPT.name(),
            shard(
                ways,
                Kind.ATTEMPT,
                AttemptId::parse,
                (id, around) -> new RMAppAttempt(id, policy, around)),
            Kind.NODE.name(),
            shard(
                ways,
                Kind.NODE,
                NodeId::parse,
                (id, around) -> new NodeManager(id, policy, around)),
            Kind.APP.name(),
            shard(ways, Kind.APP, AppId::parse, RMApp::new),
            Kind.COLLECTOR.name(),
            shard(
                ways,
                Kind.COLLECTOR,
                AppId::parse,
                (id, around) -> new AppCollector(id, collectors, around))));
    ways.courier().start();
  }

  @Override
  public void send(Message<?> message, String from, long order) {
    wrap(message, from, order);
  }

  @SuppressWarnings("unchecked") // Each route is under its own kind.
  <C extends Command> void send(Address<C> to, Envelope<C> envelope) {
    ((Route<C>) requireNonNull(routes.join().get(to.kind().name()))).send(to.key(), envelope);
  }

  @SuppressWarnings("unchecked") // The sender's route was of the same kind.
  private <C extends Command> void arrive(String kind, String key, Envelope<C> envelope) {
    ((Route<C>) requireNonNull(routes.join().get(kind), "an unknown kind of actor"))
        .arrive(key, envelope);
  }

  private <C extends Command> void wrap(Message<C> message, String from, long order) {
    send(message.to(), new Envelope<>(message.command(), null, from, order));
  }

  private <K, C extends Command> Route<C> shard(
      Ways ways,
      Kind<C> kind,
      Function<String, K> keyOf,
      BiFunction<K, Surroundings<C>, PersistentEntity<C, ?, ?>> entity) {
    Map<Object, ActorRef<Mail<C>>> local = new ConcurrentHashMap<>();
    ActorRef<ShardingEnvelope<Mail<C>>> region =
        ClusterSharding.get(ways.system())
            .init(
                Entity.of(
                        EntityTypeKey.create(Mail.<C>type(), kind.name()),
                        home ->
                            Behaviors.setup(
                                context -> {
                                  K key = keyOf.apply(home.getEntityId());
                                  ways.local().track(local, key, context.getSelf());
                                  return restarting(
                                      kind,
                                      around -> entity.apply(key, around),
                                      self -> {
                                        local.remove(key, self);
                                        home.getShard().tell(new ClusterSharding.Passivate<>(self));
                                      });
                                }))
                    .withAllocationStrategy(new Homes(Cluster.get(ways.system())))
                    .withMessageExtractor(
                        new ShardingMessageExtractor<ShardingEnvelope<Mail<C>>, Mail<C>>() {
                          @Override
                          public String entityId(ShardingEnvelope<Mail<C>> envelope) {
                            return envelope.entityId();
                          }

                          @Override
                          public Mail<C> unwrapMessage(ShardingEnvelope<Mail<C>> envelope) {
                            return envelope.message();
                          }

                          @Override
                          public String shardId(String id) {
                            return Homes.shardOf(keyOf.apply(id));
                          }
                        }));
    return new ToEntities<>(
        kind,
        keyOf,
        local,
        ways.peers()::hostOf,
        ways.courier(),
        (id, envelope) -> region.tell(new ShardingEnvelope<>(id, envelope)));
  }

  /** A fault in one entity's rules costs it its memory, which it rebuilds as after a crash. */
  private <C extends Command> Behavior<Mail<C>> restarting(
      Kind<C> kind,
      Function<Surroundings<C>, PersistentEntity<C, ?, ?>> entity,
      Consumer<ActorRef<Mail<C>>> passivate) {
    return Behaviors.supervise(
            Surroundings.around(entity, this, clock, passivate, probes.apply(kind.name())))
        .onFailure(
            SupervisorStrategy.restartWithBackoff(
                Duration.ofMillis(100), Duration.ofSeconds(5), 0.2));
  }
}
