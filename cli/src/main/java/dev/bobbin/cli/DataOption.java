package dev.bobbin.cli;

import dev.bobbin.settings.DataDir;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --data}. */
final class DataOption {
  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "The data directory. Default: $BOBBIN_DATA, else ~/.bobbin.")
  private @Nullable Path given;

  boolean isGiven() {
    return given != null;
  }

  DataDir get() {
    Path home = Arguments.pathVariable("HOME").orElse(Path.of(System.getProperty("user.home")));
    return new DataDir(
        given != null
            ? given
            : Arguments.pathVariable("BOBBIN_DATA").orElse(home.resolve(".bobbin")));
  }
}
