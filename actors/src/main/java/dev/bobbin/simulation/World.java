package dev.bobbin.simulation;

import static java.util.Objects.requireNonNull;

import dev.bobbin.app.RMApp;
import dev.bobbin.attempt.RMAppAttempt;
import dev.bobbin.attempt.StandIn;
import dev.bobbin.collector.AppCollector;
import dev.bobbin.collector.CollectorPolicy;
import dev.bobbin.engine.Blueprint;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Message;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Reply;
import dev.bobbin.node.NodeManager;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AskAgain;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.Task;
import dev.bobbin.scheduler.Scheduler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The real rules of every entity, on a network, a journal and a clock that one seed controls. */
final class World {
  static final long START = 1_700_000_000_000L;

  private static final int MAX_STEPS_AT_ONE_TIME = 200_000;
  private static final long REPEAT_MS = 500;

  private record Step(long at, long serial, Runnable action) implements Comparable<Step> {
    @Override
    public int compareTo(Step other) {
      return at != other.at ? Long.compare(at, other.at) : Long.compare(serial, other.serial);
    }
  }

  final Random random;
  final Policy policy;

  /** Whether it reruns recorded work. Nothing crashes then, so no journal or snapshot is kept. */
  final boolean reruns;

  final SimSnapshots snapshots = new SimSnapshots();

  Weather weather = Weather.CALM;
  Witness witness = new Witness() {};
  Consumer<Task> tasks = task -> {};

  /**
   * Rewrites commands as they arrive, or drops them with null, by which a test takes a safeguard
   * out.
   */
  Function<Command, @Nullable Command> mutation = command -> command;

  /** Takes the messages for actors that are not simulated, and says whether this was one. */
  Predicate<Message<?>> absentees = message -> false;

  private final PriorityQueue<Step> steps = new PriorityQueue<>();
  private final Map<Address<?>, SimEntity<?, ?, ?>> entities = new LinkedHashMap<>();
  private final Map<Address<?>, List<Journaled>> journals = new HashMap<>();
  private final Map<AttemptId, SimEntity<?, ?, ?>> standIns = new HashMap<>();
  private @Nullable SimEntity<?, ?, ?> deposed;
  private long now;
  private long scheduled;
  private int serials;

  World(long seed, Policy policy) {
    this(seed, policy, START, false);
  }

  World(long seed, Policy policy, long start, boolean reruns) {
    now = start;
    this.reruns = reruns;
    // Random's first numbers are alike for neighbouring seeds.
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.policy = policy;
  }

  long now() {
    return now;
  }

  boolean chance(double probability) {
    return probability > 0 && random.nextDouble() < probability;
  }

  <T> T anyOf(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  void after(long delayMs, Runnable action) {
    steps.add(new Step(now + delayMs, scheduled++, action));
  }

  void every(long intervalMs, Runnable action) {
    after(
        intervalMs,
        () -> {
          action.run();
          every(intervalMs, action);
        });
  }

  /** Runs until the condition holds, and says whether it did within the time. */
  boolean runUntil(BooleanSupplier condition, long withinMs) {
    long end = now + withinMs;
    int atOneTime = 0;
    while (!condition.getAsBoolean()) {
      if (steps.isEmpty() || steps.element().at() > end) {
        now = end;
        return false;
      }
      Step step = steps.remove();
      atOneTime = step.at() == now ? atOneTime + 1 : 0;
      if (atOneTime > MAX_STEPS_AT_ONE_TIME) {
        throw new AssertionError("An entity spins without letting time pass.");
      }
      now = step.at();
      step.action().run();
    }
    return true;
  }

  void run(long ms) {
    runUntil(() -> false, ms);
  }

  /** Carries something over the network, in order unless the weather is bad. */
  void transmit(Runnable arrival) {
    int copies = chance(weather.loss()) ? 0 : chance(weather.repeat()) ? 2 : 1;
    for (int i = 0; i < copies; i++) {
      after(chance(weather.late()) ? random.nextInt(Weather.MAX_DELAY_MS) : 1, arrival);
    }
  }

  void post(Letter letter) {
    if (!absentees.test(letter.message())) {
      transmit(() -> deliver(letter));
    }
  }

  <C extends Command> void tell(Address<C> to, C command) {
    post(Letter.of(to, command, null));
  }

  /** Repeats a command until it is answered, as the gateway does, or its caller is gone. */
  <C extends Command> void call(
      Address<C> to, C command, BooleanSupplier callerLives, Consumer<Reply> then) {
    AtomicBoolean answered = new AtomicBoolean();
    Letter letter =
        Letter.of(
            to,
            command,
            reply -> {
              if (!(reply instanceof Busy)
                  && callerLives.getAsBoolean()
                  && !answered.getAndSet(true)) {
                witness.noted(to, 0, reply);
                if (reply instanceof AskAgain again) {
                  call(to, to.kind().commands().cast(again.command()), callerLives, then);
                } else {
                  then.accept(reply);
                }
              }
            });
    repeat(letter, () -> !answered.get() && callerLives.getAsBoolean());
  }

  <C extends Command> void call(Address<C> to, C command, Consumer<Reply> then) {
    call(to, command, () -> true, then);
  }

  /** Lets time pass until the answer is there. */
  <C extends Command> Reply ask(Address<C> to, C command) {
    AtomicReference<Reply> answer = new AtomicReference<>();
    call(to, command, answer::set);
    if (!runUntil(() -> answer.get() != null, 60_000)) {
      throw new AssertionError("%s never answered %s".formatted(to, command));
    }
    return requireNonNull(answer.get());
  }

  List<SimEntity<?, ?, ?>> running() {
    return entities.values().stream().filter(SimEntity::isAlive).toList();
  }

  SimEntity<?, ?, ?> scheduler() {
    return recover(Address.SCHEDULER);
  }

  /** Starts a new scheduler. The old one runs on for a while, and some messages still reach it. */
  void deposeScheduler(long lingerMs) {
    SimEntity<?, ?, ?> old = scheduler();
    deposed = old;
    entities.remove(old.address);
    scheduler();
    after(lingerMs, old::crash);
  }

  SimEntity<?, ?, ?> standIn(AttemptId id) {
    return standIns.compute(
        id,
        (unused, earlier) ->
            earlier != null && earlier.isAlive()
                ? earlier
                : new SimEntity<>(this, StandIn.blueprint(id)));
  }

  /** As supervision does. Other crashed entities stay down until a message wakes them. */
  void restartSoon(SimEntity<?, ?, ?> crashed) {
    after(100, () -> recover(crashed.address));
  }

  int nextSerial() {
    return ++serials;
  }

  /** An entity can recover on a manager whose clock is behind or ahead. */
  long skewOfNextManager() {
    return chance(weather.late()) ? random.nextInt(-20_000, 20_000) : 0;
  }

  long writeDelay() {
    return chance(weather.slowWrite()) ? random.nextInt(1500) : 1;
  }

  List<Journaled> journal(Address<?> entity) {
    return reruns ? List.of() : journals.computeIfAbsent(entity, unused -> new ArrayList<>());
  }

  void left(Address<?> entity) {
    if (reruns) {
      entities.remove(entity);
    }
  }

  private void repeat(Letter letter, BooleanSupplier wanted) {
    if (wanted.getAsBoolean()) {
      post(letter);
      after(REPEAT_MS, () -> repeat(letter, wanted));
    }
  }

  private void deliver(Letter letter) {
    Command command = mutation.apply(letter.command());
    if (command instanceof Task task) {
      tasks.accept(task);
    } else if (command != null) {
      Address<?> to = letter.message().to();
      boolean astray =
          to.equals(Address.SCHEDULER) && deposed != null && deposed.isAlive() && chance(0.4);
      (astray ? requireNonNull(deposed) : recover(to))
          .receive(
              new Letter(
                  message(to, command),
                  letter.replyTo(),
                  letter.sender(),
                  letter.from(),
                  letter.order()));
    }
  }

  private static <C extends Command> Message<C> message(Address<C> to, Command command) {
    return new Message<>(to, to.kind().commands().cast(command));
  }

  private SimEntity<?, ?, ?> recover(Address<?> address) {
    SimEntity<?, ?, ?> entity = entities.get(address);
    if (entity == null || !entity.isAlive()) {
      entity = new SimEntity<>(this, blueprint(address.kind(), address.id()));
      entities.put(address, entity);
    }
    return entity;
  }

  private Blueprint<?, ?, ?> blueprint(Kind<?> kind, String id) {
    if (kind.equals(Kind.COLLECTOR)) {
      return AppCollector.blueprint(
          AppId.parse(id),
          new CollectorPolicy("manager" + random.nextInt(3), true, 10_000, 30_000, 5000));
    }
    if (kind.equals(Kind.APP)) {
      return RMApp.blueprint(AppId.parse(id));
    }
    if (kind.equals(Kind.ATTEMPT)) {
      return RMAppAttempt.blueprint(AttemptId.parse(id), policy, !reruns);
    }
    return kind.equals(Kind.NODE)
        ? NodeManager.blueprint(NodeId.parse(id), policy)
        : Scheduler.blueprint(policy, !reruns);
  }
}
