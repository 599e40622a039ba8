package dev.bobbin.cli.client;

import dev.bobbin.wire.logs.ContainerLogs;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** One application's logs, as the manager serves them. */
public interface LogSource {
  /**
   * The logs that can be read now.
   *
   * @param ended no container runs or will
   * @param gaps why others are missing
   * @param worthRetrying a gap comes from a failure that may pass
   */
  record Listing(
      boolean ended, List<String> gaps, boolean worthRetrying, List<ContainerLogs> containers) {}

  Listing list() throws IOException;

  /** Up to {@code size} bytes from {@code start}. */
  InputStream open(String container, String file, long start, long size) throws IOException;
}
