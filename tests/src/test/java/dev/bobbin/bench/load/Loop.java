package dev.bobbin.bench.load;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** One thread for all sockets and timers, so that the generator leaves the cores to the server. */
final class Loop implements AutoCloseable {
  interface Step {
    void run() throws IOException;
  }

  /** A socket that can be read or written. */
  interface Ready {
    void ready() throws IOException;
  }

  private record Timer(long atMs, Step step) {}

  /** Waking less often than this would cost more than the calls do. */
  private static final long RESOLUTION_MS = 2;

  final Selector selector = Selector.open();
  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingLong(Timer::atMs));

  Loop() throws IOException {}

  static long now() {
    return System.nanoTime() / 1_000_000;
  }

  void at(long atMs, Step step) {
    timers.add(new Timer(atMs, step));
  }

  void runFor(Duration time) throws IOException {
    long end = now() + time.toMillis();
    for (long now = now(); now < end; now = now()) {
      while (!timers.isEmpty() && timers.peek().atMs() <= now) {
        timers.poll().step().run();
      }
      selector.selectNow();
      for (SelectionKey key : selector.selectedKeys()) {
        if (key.isValid()) {
          ((Ready) key.attachment()).ready();
        }
      }
      selector.selectedKeys().clear();
      LockSupport.parkNanos(
          TimeUnit.MILLISECONDS.toNanos(Math.max(0, now + RESOLUTION_MS - now())));
    }
  }

  @Override
  public void close() throws IOException {
    for (SelectionKey key : selector.keys()) {
      key.channel().close();
    }
    selector.close();
  }
}
