package dev.bobbin.cluster;

import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorRefResolver;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.Props;
import akka.actor.typed.javadsl.Behaviors;
import com.google.common.cache.CacheBuilder;
import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.util.concurrent.RateLimiter;
import dev.bobbin.entity.Envelope;
import dev.bobbin.model.Reply;
import java.io.NotSerializableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries commands and their replies between managers, many to a message. Akka's cost is per
 * message, and most of these are a few dozen bytes. Like any message, one may be lost.
 */
final class Courier {
  private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
  private static final String NAME = "courier";
  private static final int MAX_WAITING = 200_000;

  /** A batch ends with the parcel that takes it past this size. */
  private static final int BATCH_BYTES = 256 << 10;

  /** Once parcels come this fast, they gather between batches. A quiet manager sends at once. */
  private static final double BUSY_PER_SECOND = 500;

  private static final Duration GATHER = Duration.ofMillis(4);

  /** Longer than any call is held. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final String REPLY = "";
  private static final long NO_CALL = 0;

  /** Takes a command that has arrived, for an actor of this kind and key. */
  interface Inbox {
    void deliver(String kind, String key, Envelope<?> envelope);
  }

  private record Parcel(String manager, String kind, String key, long call, Object content) {}

  private final ActorSystem<?> system;
  private final String own;
  private final Inbox inbox;
  private final MessageFormat format = new MessageFormat();
  private final BlockingQueue<Parcel> outbox = new LinkedBlockingQueue<>(MAX_WAITING);
  private final Map<Long, ActorRef<Reply>> callers =
      CacheBuilder.newBuilder().expireAfterWrite(PATIENCE).<Long, ActorRef<Reply>>build().asMap();

  /** From a random start, so that a reply to an earlier run of this manager meets no caller. */
  private final AtomicLong calls =
      new AtomicLong(ThreadLocalRandom.current().nextLong(1, 1L << 62));

  /** {@code own} is this manager's address, as the others know it. */
  Courier(ActorSystem<?> system, String own, Inbox inbox) {
    this.system = system;
    this.own = own;
    this.inbox = inbox;
  }

  void start() {
    system.systemActorOf(
        Behaviors.<byte[]>receiveMessage(
            batch -> {
              unpack(ByteStreams.newDataInput(batch));
              return Behaviors.same();
            }),
        NAME,
        Props.empty());
    Thread sender = new Thread(this::sendAll, "bobbin-courier");
    sender.setDaemon(true);
    sender.start();
    var unused = system.getWhenTerminated().thenRun(sender::interrupt);
  }

  void send(String manager, String kind, String key, Envelope<?> envelope) {
    ActorRef<Reply> caller = envelope.replyTo();
    long call = caller == null ? NO_CALL : calls.incrementAndGet();
    if (caller != null) {
      callers.put(call, caller);
    }
    outbox.offer(new Parcel(manager, kind, key, call, envelope.answeredTo(null)));
  }

  private void sendAll() {
    RateLimiter quiet = RateLimiter.create(BUSY_PER_SECOND);
    List<Parcel> parcels = new ArrayList<>();
    try {
      while (true) {
        parcels.add(outbox.take());
        outbox.drainTo(parcels);
        parcels.stream().collect(Collectors.groupingBy(Parcel::manager)).forEach(this::pack);
        if (!quiet.tryAcquire(parcels.size())) {
          Thread.sleep(GATHER.toMillis());
        }
        parcels.clear();
      }
    } catch (InterruptedException ended) {
      outbox.clear();
    }
  }

  private void pack(String manager, List<Parcel> parcels) {
    ActorRef<byte[]> peer =
        ActorRefResolver.get(system).resolveActorRef(manager + "/system/" + NAME);
    for (Iterator<Parcel> left = parcels.iterator(); left.hasNext(); ) {
      ByteArrayDataOutput batch = ByteStreams.newDataOutput();
      batch.writeUTF(own);
      for (int size = 0; size < BATCH_BYTES && left.hasNext(); ) {
        size += write(left.next(), batch);
      }
      batch.writeBoolean(false);
      peer.tell(batch.toByteArray());
    }
  }

  private int write(Parcel parcel, ByteArrayDataOutput batch) {
    String manifest;
    byte[] bytes;
    try {
      manifest = format.manifest(parcel.content());
      bytes = format.toBinary(parcel.content());
    } catch (RuntimeException e) {
      LOG.error("Cannot send a message to {}: {}", parcel.manager(), e.getClass().getSimpleName());
      return 0;
    }
    batch.writeBoolean(true);
    batch.writeUTF(parcel.kind());
    batch.writeUTF(parcel.key());
    batch.writeLong(parcel.call());
    batch.writeUTF(manifest);
    batch.writeInt(bytes.length);
    batch.write(bytes);
    return bytes.length;
  }

  private void unpack(ByteArrayDataInput batch) {
    String sender = batch.readUTF();
    while (batch.readBoolean()) {
      String kind = batch.readUTF();
      String key = batch.readUTF();
      long call = batch.readLong();
      String manifest = batch.readUTF();
      byte[] bytes = new byte[batch.readInt()];
      batch.readFully(bytes);
      try {
        take(new Parcel(sender, kind, key, call, format.fromBinary(bytes, manifest)));
      } catch (NotSerializableException | RuntimeException e) {
        // It may be a newer release's, and the rest of the batch is still good.
        LOG.warn("Dropped a message from {}: {}", sender, e.getMessage());
      }
    }
  }

  private void take(Parcel parcel) {
    if (parcel.kind().equals(REPLY)) {
      ActorRef<Reply> caller = callers.remove(parcel.call());
      if (caller != null) {
        caller.tell((Reply) parcel.content());
      }
      return;
    }
    Envelope<?> envelope = (Envelope<?>) parcel.content();
    if (parcel.call() == NO_CALL) {
      inbox.deliver(parcel.kind(), parcel.key(), envelope);
      return;
    }
    ReplyAddress.open(system, PATIENCE)
        .ifPresent(
            address -> {
              String sender = parcel.manager();
              long call = parcel.call();
              var unused =
                  address
                      .reply()
                      .thenAcceptAsync(
                          reply -> outbox.offer(new Parcel(sender, REPLY, "", call, reply)),
                          Runnable::run);
              inbox.deliver(parcel.kind(), parcel.key(), envelope.answeredTo(address.ref()));
            });
  }
}
