package dev.bobbin.worker.container;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** A disk that holds logs, at one moment. */
record LogDisk(Object device, long totalBytes, long freeBytes) {
  private static final long MAX_RESERVE_BYTES = 10L << 30;

  static LogDisk of(Path directory) throws IOException {
    FileStore store = Files.getFileStore(directory);
    return new LogDisk(store, store.getTotalSpace(), store.getUsableSpace());
  }

  /** The reserve must last from one measurement to the next. */
  boolean isShort() {
    return freeBytes < reserveBytes();
  }

  /**
   * The largest of the logs that still grow, if the disk is short. A small one is spared: something
   * else has filled the disk, and its end would save nothing.
   */
  Optional<Path> culprit(Map<Path, Long> sizes, Map<Path, Long> before) {
    return sizes.entrySet().stream()
        .filter(log -> log.getValue() > before.getOrDefault(log.getKey(), 0L))
        .max(Map.Entry.comparingByValue())
        .filter(log -> isShort() && log.getValue() > Math.max(freeBytes, reserveBytes() / 10))
        .map(Map.Entry::getKey);
  }

  private long reserveBytes() {
    return Math.min(totalBytes / 10, MAX_RESERVE_BYTES);
  }
}
