package dev.bobbin.cli.client;

import dev.bobbin.cli.time.Deadline;
import dev.bobbin.cli.time.Pace;
import dev.bobbin.gateway.api.AppReplies.LogFiles;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.ContainerLogs.LogFile;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Passes on each line of an application's logs once, however often servers fail in between. */
public final class LogFollower {
  private static final int CHUNK_BYTES = 1 << 20;
  private static final int TAIL_CHUNK_BYTES = 128 << 10;

  /** While following, one busy file must not hold up the others, or Ctrl-C. */
  private static final long BYTES_PER_TURN = 4L * CHUNK_BYTES;

  /** Long enough for a worker to restart. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(30);

  /** Says where a file's lines go. Empty leaves the file out. */
  public interface Destinations {
    Optional<Consumer<byte[]>> of(ContainerLogs container, String file);
  }

  private static final class Cursor {
    final LineSplitter lines;
    long offset;
    long tailLines;

    Cursor(Consumer<byte[]> destination, long tailLines) {
      this.tailLines = tailLines;
      lines = new LineSplitter(destination);
    }
  }

  private final LogSource source;
  private final Destinations destinations;
  private final Map<String, Optional<Cursor>> cursors = new LinkedHashMap<>();

  // What the latest pass found.
  private final List<String> failures = new ArrayList<>();
  private LogFiles listing = new LogFiles(false, List.of(), false, List.of());
  private boolean progressed;
  private long tailLines = -1;

  public LogFollower(LogSource source, Destinations destinations) {
    this.source = source;
    this.destinations = destinations;
  }

  /** Of the files that are there at the first look, only so many last lines are passed on. */
  public void startWithLast(long lines) {
    tailLines = lines;
  }

  /** Reads what is new, and says whether there was any. What fails is read next time. */
  public boolean poll() {
    pass(BYTES_PER_TURN);
    return progressed;
  }

  /** Reads everything that is there now. Returns what is missing, in words. */
  public List<String> readOnce() {
    pass(Long.MAX_VALUE);
    return finish();
  }

  /** Reads an ended application's logs until its last container has gone. Returns as above. */
  public List<String> drain() throws InterruptedException {
    Pace pace = new Pace();
    pass(Long.MAX_VALUE);
    Deadline deadline = new Deadline(LAST_WAIT);
    while ((!listing.ended() || listing.worthRetrying() || !failures.isEmpty())
        && !deadline.hasPassed()) {
      pace.pause(progressed);
      pass(Long.MAX_VALUE);
    }
    if (!listing.ended() && failures.isEmpty()) {
      failures.add("Containers are still stopping, and may write more.");
    }
    return finish();
  }

  private List<String> finish() {
    cursors.values().forEach(cursor -> cursor.ifPresent(open -> open.lines.end()));
    List<String> gaps = new ArrayList<>(failures);
    gaps.addAll(listing.gaps());
    return gaps;
  }

  private void pass(long bytesPerFile) {
    failures.clear();
    progressed = false;
    try {
      listing = source.list();
      // Masters last: what one says about a container follows that container's output.
      List<ContainerLogs> containers = new ArrayList<>(listing.containers());
      containers.sort(Comparator.comparing(ContainerLogs::master).thenComparing(ContainerLogs::id));
      for (ContainerLogs container : containers) {
        read(container, bytesPerFile);
      }
      tailLines = -1;
    } catch (IOException e) {
      failures.add("Cannot read the logs from the manager: " + Causes.describe(e));
    }
  }

  private void read(ContainerLogs container, long bytesPerFile) throws IOException {
    for (LogFile file : container.files()) {
      String key = container.id() + "/" + file.name();
      Optional<Cursor> cursor =
          cursors.computeIfAbsent(
              key,
              unused ->
                  destinations
                      .of(container, file.name())
                      .map(lines -> new Cursor(lines, tailLines)));
      try {
        if (cursor.isPresent()) {
          advance(cursor.get(), container, file, bytesPerFile);
        }
      } catch (SocketException | SocketTimeoutException managerIsDown) {
        throw managerIsDown;
      } catch (IOException e) {
        failures.add("Cannot read %s: %s".formatted(key, Causes.describe(e)));
      }
    }
  }

  /** Reads backwards, so that a large file costs no more than a small one. */
  private long startOfLast(long lines, ContainerLogs container, LogFile file) throws IOException {
    long left = lines;
    // A line feed at the very end closes the last line, and starts none.
    for (long end = file.size() - 1; end > 0 && left > 0; ) {
      long start = Math.max(0, end - TAIL_CHUNK_BYTES);
      try (InputStream in = source.open(container.id(), file.name(), start, end - start)) {
        byte[] bytes = in.readAllBytes();
        for (int i = bytes.length - 1; i >= 0; i--) {
          if (bytes[i] == '\n' && --left == 0) {
            return start + i + 1;
          }
        }
      }
      end = start;
    }
    return lines == 0 ? file.size() : 0;
  }

  private void advance(Cursor cursor, ContainerLogs container, LogFile file, long limit)
      throws IOException {
    if (cursor.tailLines >= 0) {
      cursor.offset = startOfLast(cursor.tailLines, container, file);
      cursor.tailLines = -1;
    }
    if (file.size() < cursor.offset) {
      // The container has rolled or truncated the file.
      cursor.lines.end();
      cursor.offset = 0;
    }
    long end = cursor.offset + Math.min(file.size() - cursor.offset, limit);
    while (cursor.offset < end) {
      long before = cursor.offset;
      try (InputStream bytes = source.open(container.id(), file.name(), before, end - before)) {
        for (byte[] chunk = bytes.readNBytes(CHUNK_BYTES);
            chunk.length > 0;
            chunk = bytes.readNBytes(CHUNK_BYTES)) {
          cursor.lines.add(chunk);
          cursor.offset += chunk.length;
          progressed = true;
        }
      } catch (IOException e) {
        // A server hangs up on a reader that pauses, as one behind a pager does.
        if (cursor.offset == before) {
          throw e;
        }
      }
      if (cursor.offset == before) {
        throw new EOFException("the file is shorter than it was");
      }
    }
    if (container.ended() && cursor.offset == file.size()) {
      cursor.lines.end();
    }
  }
}
