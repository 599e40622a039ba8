package dev.bobbin.commands;

import dev.bobbin.harness.Child;
import java.util.List;
import java.util.regex.Pattern;

/** Reads what commands print. */
final class Output {
  private static final Pattern APP = Pattern.compile("application_\\d+_\\d+");
  private static final Pattern PREFIXED = Pattern.compile("(?md)^\\[\\d+_\\d+] (.*)$");

  private Output() {}

  /** The first application id in the text. */
  static String appIn(String text) {
    return APP.matcher(text)
        .results()
        .findFirst()
        .orElseThrow(() -> new AssertionError(text))
        .group();
  }

  /** The lines that tasks printed, without their prefixes. */
  static List<String> taskLines(String text) {
    return PREFIXED.matcher(text).results().map(match -> match.group(1)).toList();
  }

  /** The value of {@code name=} in a server's ready line. */
  static String readyField(Child server, String name) {
    return Pattern.compile(name + "=(\\S+)")
        .matcher(server.out())
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }

  /** Whether the process runs. One that nobody has reaped does not. */
  static boolean runs(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }
}
