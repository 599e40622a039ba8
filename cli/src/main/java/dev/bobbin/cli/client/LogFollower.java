package dev.bobbin.cli.client;

import dev.bobbin.cli.client.LogSource.ContainerLogs;
import dev.bobbin.cli.client.LogSource.Location;
import dev.bobbin.cli.client.LogSource.LogFile;
import dev.bobbin.cli.time.Deadline;
import dev.bobbin.cli.time.Pace;
import dev.bobbin.settings.Causes;
import java.io.EOFException;
import java.io.IOException;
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

    Cursor(Consumer<byte[]> destination) {
      lines = new LineSplitter(destination);
    }
  }

  private final LogSource source;
  private final Destinations destinations;
  private final Map<String, Optional<Cursor>> cursors = new LinkedHashMap<>();

  // What the latest pass found.
  private final List<String> failures = new ArrayList<>();
  private Location location = new Location(false, List.of(), List.of());
  private boolean progressed;

  public LogFollower(LogSource source, Destinations destinations) {
    this.source = source;
    this.destinations = destinations;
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
    while ((!location.ended() || !failures.isEmpty()) && !deadline.hasPassed()) {
      pace.pause(progressed);
      pass(Long.MAX_VALUE);
    }
    if (!location.ended() && failures.isEmpty()) {
      failures.add("Containers are still stopping, and may write more.");
    }
    return finish();
  }

  private List<String> finish() {
    cursors.values().forEach(cursor -> cursor.ifPresent(open -> open.lines.end()));
    List<String> gaps = new ArrayList<>(failures);
    location.unreachableHosts().stream()
        .map("The logs on %s are missing: its worker is not connected."::formatted)
        .forEach(gaps::add);
    return gaps;
  }

  private void pass(long bytesPerFile) {
    failures.clear();
    progressed = false;
    try {
      location = source.locate();
    } catch (IOException e) {
      failures.add("Cannot ask the manager where the logs are: " + Causes.describe(e));
    }
    for (String server : location.servers()) {
      try {
        // Masters last: what one says about a container follows that container's output.
        List<ContainerLogs> containers = new ArrayList<>(source.list(server));
        containers.sort(
            Comparator.comparing(ContainerLogs::master).thenComparing(ContainerLogs::id));
        for (ContainerLogs container : containers) {
          read(server, container, bytesPerFile);
        }
      } catch (IOException e) {
        failures.add("Cannot read the logs on %s: %s".formatted(server, Causes.describe(e)));
      }
    }
  }

  private void read(String server, ContainerLogs container, long bytesPerFile) throws IOException {
    for (LogFile file : container.files()) {
      String key = container.id() + "/" + file.name();
      Optional<Cursor> cursor =
          cursors.computeIfAbsent(
              key, unused -> destinations.of(container, file.name()).map(Cursor::new));
      try {
        if (cursor.isPresent()) {
          advance(cursor.get(), server, container, file, bytesPerFile);
        }
      } catch (SocketException | SocketTimeoutException workerIsDown) {
        throw workerIsDown;
      } catch (IOException e) {
        failures.add("Cannot read %s on %s: %s".formatted(key, server, Causes.describe(e)));
      }
    }
  }

  private void advance(
      Cursor cursor, String server, ContainerLogs container, LogFile file, long limit)
      throws IOException {
    if (file.size() < cursor.offset) {
      // The container has rolled or truncated the file.
      cursor.lines.end();
      cursor.offset = 0;
    }
    long end = cursor.offset + Math.min(file.size() - cursor.offset, limit);
    while (cursor.offset < end) {
      int size = (int) Math.min(end - cursor.offset, CHUNK_BYTES);
      byte[] bytes = source.read(server, container.id(), file.name(), cursor.offset, size);
      if (bytes.length == 0) {
        throw new EOFException("the file is shorter than it was");
      }
      cursor.lines.add(bytes);
      cursor.offset += bytes.length;
      progressed = true;
    }
    if (container.ended() && cursor.offset == file.size()) {
      cursor.lines.end();
    }
  }
}
