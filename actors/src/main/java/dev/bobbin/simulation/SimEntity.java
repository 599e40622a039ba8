package dev.bobbin.simulation;

import static java.util.Objects.requireNonNull;

import dev.bobbin.engine.Blueprint;
import dev.bobbin.engine.Engine;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Message;
import dev.bobbin.engine.Probe;
import dev.bobbin.engine.Snapshot;
import dev.bobbin.engine.State;
import dev.bobbin.model.Reply;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.Command;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hosts an {@link Engine} in a {@link World}, from a recovery to its next crash. */
final class SimEntity<C extends Command, E, S extends State<E>>
    implements Engine.Host<Consumer<Reply>> {
  final Address<C> address;
  final int serial;

  private final String name;
  private final World world;
  private final Engine<C, E, S, Consumer<Reply>> engine;
  private final List<Journaled> journal;

  /** An empty one is the alarm. */
  private final Deque<Optional<Letter>> mailbox = new ArrayDeque<>();

  private @Nullable Snapshot state;
  private int sequenceNumber;
  private long skewMs;
  private int timer;
  private boolean alive = true;

  /** Stores the events of the write in flight, and says whether the journal took them. */
  private @Nullable BooleanSupplier write;

  SimEntity(World world, Blueprint<C, E, S> blueprint) {
    this.world = world;
    address = blueprint.address();
    name = address.toString();
    serial = world.nextSerial();
    skewMs = world.skewOfNextManager();
    journal = world.journal(address);
    engine = new Engine<>(blueprint, this, Probe.NONE);
    sequenceNumber = world.snapshots.eventsIn(address);
    state =
        sequenceNumber == 0 ? null : engine.load(world.snapshots.load(address, blueprint.states()));
    fold(journal.subList(sequenceNumber, journal.size()));
    engine.recovered(state);
  }

  boolean isAlive() {
    return alive;
  }

  /** Whether it has done all that it can do at this moment. */
  boolean isAtRest() {
    return write == null && mailbox.isEmpty() && !engine.isAlarmDue();
  }

  void jumpClock(long byMs) {
    skewMs += byMs;
  }

  void receive(@Nullable Letter letter) {
    mailbox.add(Optional.ofNullable(letter));
    drain();
  }

  /** Answers a question without the network. */
  @Nullable Reply peek(Command question) {
    return engine.peek(address.kind().commands().cast(question));
  }

  /** A write in flight may or may not have reached the disk. Nobody hears which. */
  void crash() {
    if (alive && write != null && world.chance(0.5)) {
      boolean unused = write.getAsBoolean();
    }
    alive = false;
  }

  @Override
  public long now() {
    return world.now() + skewMs;
  }

  @Override
  public void send(Message<?> message, long order) {
    Letter letter = new Letter(message, null, serial, name, order);
    world.witness.sent(letter, now());
    world.post(letter);
  }

  @Override
  public void reply(Consumer<Reply> caller, Reply reply) {
    world.transmit(() -> caller.accept(reply));
  }

  @Override
  public void setAlarm(long delayMs) {
    int started = ++timer;
    world.after(
        delayMs,
        () -> {
          if (timer == started) {
            receive(null);
          }
        });
  }

  @Override
  public void leave() {
    alive &= !mailbox.isEmpty();
    if (!alive) {
      world.left(address);
    }
  }

  @Override
  public void stopped(String cause) {
    throw new IllegalStateException(cause);
  }

  private void drain() {
    while (alive && write == null && !mailbox.isEmpty()) {
      handle(mailbox.remove().orElse(null));
    }
  }

  private void handle(@Nullable Letter letter) {
    world.witness.noted(address, serial, letter == null ? "alarm" : letter.command());
    Engine.Write decided =
        letter == null
            ? engine.ring()
            : engine.handle(
                address.kind().commands().cast(letter.command()),
                letter.replyTo(),
                letter.from(),
                letter.order());
    if (decided == null) {
      world.witness.stepped(this);
      return;
    }
    write = () -> store(decided.events(), letter);
    world.after(
        world.writeDelay(),
        () -> {
          if (alive && store(decided.events(), letter)) {
            write = null;
            fold(decided.events());
            if (!world.reruns) {
              world.snapshots.offer(address, sequenceNumber, requireNonNull(state));
            }
            decided.then().accept(requireNonNull(state));
            world.witness.stepped(this);
            drain();
          } else if (alive) {
            alive = false;
            world.restartSoon(this);
          }
        });
  }

  /** The journal refuses a sequence number that another incarnation has used. */
  private boolean store(List<Journaled> events, @Nullable Letter cause) {
    if (!world.reruns && journal.size() != sequenceNumber) {
      return false;
    }
    for (Journaled stored : events) {
      if (!world.reruns) {
        journal.add(stored);
      }

      world.witness.noted(address, serial, stored);
      world.witness.journaled(address, stored, cause == null ? 0 : cause.sender());
    }
    return true;
  }

  private void fold(List<Journaled> events) {
    events.forEach(event -> state = engine.apply(state, event, ++sequenceNumber));
  }
}
