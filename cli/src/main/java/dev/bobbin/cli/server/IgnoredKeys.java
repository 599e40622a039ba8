package dev.bobbin.cli.server;

import dev.bobbin.settings.Settings;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the settings that were meant for a server but that it did not read. */
final class IgnoredKeys {
  private static final Pattern FOR_CLIENTS =
      Pattern.compile(
          "yarn\\.(app\\.(?!attempt\\.)|client\\.|application\\.classpath|ipc\\.|resourcemanager\\.connect\\.).*");
  private static final Pattern FOR_WORKERS =
      Pattern.compile(
          "(yarn\\.nodemanager\\.|yarn\\.log(?!-aggregation\\.retain)|bobbin\\.worker\\.).*");

  private IgnoredKeys() {}

  /** Call it once the servers have started, for they read all their settings then. */
  static List<String> of(Settings settings, Mode mode) {
    return Stream.concat(settings.unread("yarn.").stream(), settings.unread("bobbin.").stream())
        .filter(key -> !FOR_CLIENTS.matcher(key).matches())
        .filter(key -> FOR_WORKERS.matcher(key).matches() ? mode.hasWorker() : mode.hasManager())
        .toList();
  }
}
