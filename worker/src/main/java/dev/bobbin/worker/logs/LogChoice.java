package dev.bobbin.worker.logs;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElseGet;

import com.google.common.base.Strings;
import dev.bobbin.wire.logs.ContainerLogs;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Which of a container's logs its application wants aggregated. Its patterns ride in the
 * container's token.
 */
record LogChoice(LogAggregationContext patterns) {
  private static final int MAX_STEPS = 1_000_000;

  static LogChoice of(ContainerTokenIdentifier grant) {
    return new LogChoice(
        requireNonNullElseGet(
            grant.getLogAggregationContext(), () -> LogAggregationContext.newInstance("", "")));
  }

  boolean rolls() {
    return !Strings.isNullOrEmpty(patterns.getRolledLogsIncludePattern());
  }

  boolean takesAtTheEnd(ContainerLogs.LogFile file) {
    return file.wasRolled()
        || takes(file.name(), patterns.getIncludePattern(), patterns.getExcludePattern());
  }

  boolean takesWhileItRuns(ContainerLogs.LogFile file) {
    return rolls()
        && takes(
            file.name(),
            patterns.getRolledLogsIncludePattern(),
            patterns.getRolledLogsExcludePattern());
  }

  /** A log is kept if a pattern is wrong, or takes too long. */
  private static boolean takes(String name, @Nullable String include, @Nullable String exclude) {
    try {
      return (Strings.isNullOrEmpty(include) || finds(include, name))
          && (Strings.isNullOrEmpty(exclude) || !finds(exclude, name));
    } catch (IllegalArgumentException | StackOverflowError e) {
      return true;
    }
  }

  private static boolean finds(String pattern, String name) {
    return Pattern.compile(pattern).matcher(new Rationed(name)).find();
  }

  /** A name that can be looked at only so often. */
  private static final class Rationed implements CharSequence {
    private final String name;
    private int steps;

    Rationed(String name) {
      this.name = name;
    }

    @Override
    public char charAt(int index) {
      checkArgument(++steps <= MAX_STEPS);
      return name.charAt(index);
    }

    @Override
    public int length() {
      return name.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return name.substring(start, end);
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
