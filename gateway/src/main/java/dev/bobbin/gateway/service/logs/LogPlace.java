package dev.bobbin.gateway.service.logs;

import dev.bobbin.wire.logs.RemoteLogs;
import org.apache.hadoop.fs.Path;

/** Where a log can be read. */
public sealed interface LogPlace {
  /** On a worker's disk. */
  record OnWorker(String server) implements LogPlace {}

  /**
   * In one of a node's aggregates, by the container's place in its index and the log's among the
   * container's.
   */
  record InAggregate(RemoteLogs remote, String owner, Path path, int place, int file)
      implements LogPlace {}
}
