package dev.bobbin.cli.replay;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.replay.Step;
import java.io.PrintStream;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Prints the steps of a story, as they come. */
public final class StoryPrinter {
  /** How steps are printed. JSON is one object on each line. */
  public enum Format {
    TEXT,
    JSON,
    MERMAID
  }

  private static final DateTimeFormatter CLOCK =
      DateTimeFormatter.ofPattern("HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneId.systemDefault());
  private static final int MAX_NOTE_LENGTH = 100;

  private final Format format;
  private final PrintStream out;
  private final Map<String, String> participants = new HashMap<>();
  private String day = "";

  public StoryPrinter(Format format, PrintStream out) {
    this.format = format;
    this.out = out;
  }

  public void print(Step step) {
    out.println(
        switch (format) {
          case TEXT -> Printable.lines(text(step));
          case JSON -> Json.line(step);
          case MERMAID -> mermaid(step);
        });
  }

  private String text(Step step) {
    Instant at = Instant.ofEpochMilli(step.at());
    String date = LocalDate.ofInstant(at, ZoneId.systemDefault()).toString();
    String heading = date.equals(day) ? "" : date + "\n";
    day = date;
    String state =
        step.before().equals(step.after()) ? step.after() : step.before() + " -> " + step.after();
    String detail =
        (step.text() + "\n" + (step.problem().isEmpty() ? "" : "PROBLEM: " + step.problem()))
            .strip();
    return heading
        + "%4d  %s  %s: %s  [%s]  cause: %s\n%s"
            .formatted(
                step.number(),
                CLOCK.format(at),
                step.actor(),
                step.event(),
                state,
                step.cause(),
                detail.indent(8).stripTrailing());
  }

  private String mermaid(Step step) {
    StringBuilder lines = new StringBuilder(participants.isEmpty() ? "sequenceDiagram\n" : "");
    String from = participant(step.from().isEmpty() ? step.actor() : step.from(), lines);
    String to = participant(step.actor(), lines);
    String first =
        (step.problem().isEmpty() ? step.text() : step.problem()).lines().findFirst().orElse("");
    lines.append(
        "  %s->>%s: %d. %s\n"
            .formatted(
                from,
                to,
                step.number(),
                plain(
                    step.event()
                        + (step.before().equals(step.after()) ? "" : " (" + step.after() + ")"))));
    return lines
        .append(
            "  Note over %s: %s"
                .formatted(
                    to,
                    plain(
                        first.length() > MAX_NOTE_LENGTH
                            ? first.substring(0, MAX_NOTE_LENGTH) + "..."
                            : first)))
        .toString();
  }

  private String participant(String name, StringBuilder lines) {
    if (!participants.containsKey(name)) {
      participants.put(name, "P" + participants.size());
      lines.append("  participant %s as %s\n".formatted(participants.get(name), plain(name)));
    }
    return requireNonNull(participants.get(name));
  }

  /** Mermaid's own escape for all that could be markup or a directive. */
  private static String plain(String text) {
    return Printable.line(text)
        .codePoints()
        .mapToObj(
            c ->
                Character.isLetterOrDigit(c) || " _.,()/-".indexOf(c) >= 0
                    ? Character.toString(c)
                    : "#" + c + ";")
        .collect(Collectors.joining());
  }
}
