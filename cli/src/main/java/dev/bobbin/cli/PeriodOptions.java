package dev.bobbin.cli;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --since} and {@code --until}. */
final class PeriodOptions {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "From this time, such as 2030-01-31, 14:03, or 7d for a week ago.")
  private @Nullable Instant since;

  @Option(names = "--until", paramLabel = "TIME", description = "Up to this time. Default: now.")
  private @Nullable Instant until;

  long since(long fallback) {
    return since == null ? fallback : Math.max(0, since.toEpochMilli());
  }

  long until() {
    return until == null ? Long.MAX_VALUE : Math.max(0, until.toEpochMilli());
  }
}
