package dev.bobbin.gateway.core;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ToLongFunction;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/**
 * An answer that many callers want. One of them fetches it at a time, and it serves all who had
 * asked by then, and later ones for as long as its life lasts.
 */
final class Latest<T> {
  interface Source<T> {
    T fetch(Duration patience) throws YarnException, IOException;
  }

  private record Copy<T>(T value, long goodUntilNanos) {}

  private final ReentrantLock fetching = new ReentrantLock(true);
  private final ToLongFunction<T> lifeMs;
  private volatile @Nullable Copy<T> copy;

  Latest(ToLongFunction<T> lifeMs) {
    this.lifeMs = lifeMs;
  }

  T get(Duration patience, Source<T> source) throws YarnException, IOException {
    long askedAt = System.nanoTime();
    Copy<T> known = copy;
    if (known != null && known.goodUntilNanos() - askedAt > 0) {
      return known.value();
    }
    if (!Uninterruptibles.tryLockUninterruptibly(fetching, patience)) {
      throw new StandbyException(
          "The manager got no answer from its scheduler or its database within %d s."
              .formatted(patience.toSeconds()));
    }
    try {
      known = copy;
      if (known == null || known.goodUntilNanos() - askedAt <= 0) {
        long startedAt = System.nanoTime();
        T value = source.fetch(patience.minusNanos(startedAt - askedAt));
        known =
            new Copy<>(value, startedAt + TimeUnit.MILLISECONDS.toNanos(lifeMs.applyAsLong(value)));
        copy = known;
      }
      return known.value();
    } finally {
      fetching.unlock();
    }
  }

  void forget() {
    copy = null;
  }
}
