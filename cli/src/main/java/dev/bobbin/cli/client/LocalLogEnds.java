package dev.bobbin.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.demand.Allocation;
import dev.bobbin.history.LogEnds;
import dev.bobbin.settings.DataDir;
import dev.bobbin.worker.os.FileTrees;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Reads the logs that a data directory's own worker has left in its usual place. Links are not
 * followed.
 */
public record LocalLogEnds(DataDir data) implements LogEnds {
  @Override
  public Map<String, String> of(Allocation container) {
    Path directory =
        data.worker()
            .resolve("logs/%s/%s".formatted(container.id().attempt().app(), container.id()));
    Map<String, String> ends = new TreeMap<>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file :
          files
              .filter(path -> Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS))
              .sorted()
              .limit(FILES)
              .toList()) {
        try (SeekableByteChannel bytes =
            FileTrees.openInside(directory, file.getFileName().toString())) {
          bytes.position(Math.max(0, bytes.size() - BYTES));
          ends.put(
              file.getFileName().toString(),
              new String(Channels.newInputStream(bytes).readNBytes(BYTES), UTF_8));
        }
      }
    } catch (IOException elsewhere) {
      // The diagnostics have the end of stderr.
    }
    return ends;
  }
}
