package dev.bobbin.cluster;

import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.Behavior;
import akka.actor.typed.SupervisorStrategy;
import akka.actor.typed.javadsl.Behaviors;
import akka.cluster.sharding.typed.ShardingEnvelope;
import akka.cluster.sharding.typed.javadsl.ClusterSharding;
import akka.cluster.sharding.typed.javadsl.Entity;
import akka.cluster.sharding.typed.javadsl.EntityTypeKey;
import akka.cluster.typed.ClusterSingleton;
import akka.cluster.typed.SingletonActor;
import dev.bobbin.app.AppCommand;
import dev.bobbin.app.RMApp;
import dev.bobbin.attempt.AttemptCommand;
import dev.bobbin.attempt.RMAppAttempt;
import dev.bobbin.collector.AppCollector;
import dev.bobbin.collector.CollectorCommand;
import dev.bobbin.collector.CollectorPolicy;
import dev.bobbin.entity.Command;
import dev.bobbin.entity.Envelope;
import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Post;
import dev.bobbin.entity.Probe;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Task;
import dev.bobbin.node.NodeCommand;
import dev.bobbin.node.NodeManager;
import dev.bobbin.scheduler.Scheduler;
import dev.bobbin.scheduler.SchedulerCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Starts the sharded entities and the scheduler, and finds the way to them. */
final class Routes implements Post {
  private record Kind(
      Class<? extends Command> commands,
      ActorRef<ShardingEnvelope<Envelope>> region,
      Map<String, ActorRef<Envelope>> local) {}

  private record Targets(List<Kind> kinds, ActorRef<Envelope> scheduler) {}

  static final List<String> SHARDED_TYPES =
      List.of(RMApp.TYPE, RMAppAttempt.TYPE, AppCollector.TYPE, NodeManager.TYPE);

  private final Consumer<Task> tasks;
  private final LongSupplier clock;
  private final Function<String, Probe> probes;

  /** Another manager can wake an entity here before the last region has started. */
  private final CompletableFuture<Targets> targets = new CompletableFuture<>();

  Routes(Consumer<Task> tasks, LongSupplier clock, Function<String, Probe> probes) {
    this.probes = probes;
    this.tasks = tasks;
    this.clock = clock;
  }

  void start(ActorSystem<?> system, Policy policy, CollectorPolicy collectors) {
    ActorRef<Envelope> scheduler =
        ClusterSingleton.get(system)
            .init(
                SingletonActor.of(
                    restarting(Scheduler.TYPE, shell -> new Scheduler(shell, policy), self -> {}),
                    Scheduler.TYPE));
    LocalEntities local = new LocalEntities(system);
    targets.complete(
        new Targets(
            List.of(
                shard(
                    system,
                    local,
                    AttemptCommand.class,
                    RMAppAttempt.TYPE,
                    (id, shell) -> new RMAppAttempt(id, shell, policy)),
                shard(
                    system,
                    local,
                    NodeCommand.class,
                    NodeManager.TYPE,
                    (id, shell) -> new NodeManager(id, shell, policy)),
                shard(system, local, AppCommand.class, RMApp.TYPE, RMApp::new),
                shard(
                    system,
                    local,
                    CollectorCommand.class,
                    AppCollector.TYPE,
                    (id, shell) -> new AppCollector(id, shell, collectors))),
            scheduler));
  }

  @Override
  public void send(String to, Envelope envelope) {
    Command command = envelope.command();
    if (command instanceof Task task) {
      tasks.accept(task);
    } else if (command instanceof SchedulerCommand) {
      targets.join().scheduler().tell(envelope);
    } else {
      for (Kind kind : targets.join().kinds()) {
        if (kind.commands().isInstance(command)) {
          ActorRef<Envelope> local = kind.local().get(to);
          if (local != null) {
            local.tell(envelope);
          } else {
            kind.region().tell(new ShardingEnvelope<>(to, envelope));
          }
          return;
        }
      }
    }
  }

  private Kind shard(
      ActorSystem<?> system,
      LocalEntities entities,
      Class<? extends Command> commands,
      String type,
      BiFunction<String, Shell, PersistentEntity<?, ?, ?>> entity) {
    Map<String, ActorRef<Envelope>> local = new ConcurrentHashMap<>();
    return new Kind(
        commands,
        ClusterSharding.get(system)
            .init(
                Entity.of(
                    EntityTypeKey.create(Envelope.class, type),
                    home ->
                        Behaviors.setup(
                            context -> {
                              entities.track(local, home.getEntityId(), context.getSelf());
                              return restarting(
                                  type,
                                  shell -> entity.apply(home.getEntityId(), shell),
                                  self -> {
                                    local.remove(home.getEntityId(), self);
                                    home.getShard().tell(new ClusterSharding.Passivate<>(self));
                                  });
                            }))),
        local);
  }

  /** A fault in one entity's rules costs it its memory, which it rebuilds as after a crash. */
  private Behavior<Envelope> restarting(
      String type,
      Function<Shell, PersistentEntity<?, ?, ?>> entity,
      Consumer<ActorRef<Envelope>> passivate) {
    Behavior<Envelope> behavior =
        Behaviors.setup(
            context ->
                Behaviors.withTimers(
                    timers ->
                        entity
                            .apply(
                                new Shell(
                                    context,
                                    timers,
                                    this,
                                    clock,
                                    () -> passivate.accept(context.getSelf()),
                                    probes.apply(type)))
                            .behavior()));
    return Behaviors.supervise(behavior)
        .onFailure(
            SupervisorStrategy.restartWithBackoff(
                Duration.ofMillis(100), Duration.ofSeconds(5), 0.2));
  }
}
