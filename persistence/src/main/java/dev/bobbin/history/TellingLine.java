package dev.bobbin.history;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.bobbin.model.Diagnostics;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The line of a failed container's output that says what went wrong.
 *
 * @param file empty for the diagnostics
 */
public record TellingLine(String file, String text) {
  private static final int MAX_CHARS = 500;
  private static final Pattern COLOUR = Pattern.compile("\u001b\\[[0-9;]*[A-Za-z]");
  private static final Pattern THROWN =
      Pattern.compile("\\b[a-z][\\w$]*+(?:\\.[\\w$]++){1,20}(?<=Exception|Error)(?::|$)");
  private static final Pattern COMPLAINT =
      Pattern.compile(
          "(?i)\\b(error|fatal|panic|failed|cannot|denied|not found|no such|killed|segmentation)");
  private static final Pattern ROUTINE =
      Pattern.compile(
          "^\\s|\\b(INFO|DEBUG|TRACE)\\b|^The end of |^Container exited with a non-zero");

  /** The most telling first. */
  private static final List<Function<List<String>, Optional<String>>> KINDS =
      List.of(TellingLine::ofPython, TellingLine::ofJava, TellingLine::complaint);

  /** {@code logs} has the ends of the container's files, by name. Empty if none says anything. */
  static Optional<TellingLine> in(Map<String, String> logs, String diagnostics) {
    Map<String, List<String>> files = new LinkedHashMap<>();
    logs.keySet().stream()
        .sorted(
            Comparator.comparing((String name) -> !name.contains("err"))
                .thenComparing(name -> name))
        .forEach(name -> files.put(name, lines(requireNonNull(logs.get(name)))));
    files.put("", lines(diagnostics));
    for (Function<List<String>, Optional<String>> kind : KINDS) {
      for (Map.Entry<String, List<String>> file : files.entrySet()) {
        Optional<String> found = kind.apply(file.getValue());
        if (found.isPresent()) {
          return Optional.of(of(file.getKey(), found.get()));
        }
      }
    }
    return files.entrySet().stream()
        .flatMap(
            file ->
                last(file.getValue(), line -> true).map(line -> of(file.getKey(), line)).stream())
        .findFirst();
  }

  private static TellingLine of(String file, String line) {
    return new TellingLine(file, Diagnostics.start(line.strip(), MAX_CHARS));
  }

  private static List<String> lines(String text) {
    return COLOUR
        .matcher(text)
        .replaceAll("")
        .lines()
        .filter(line -> !line.isBlank())
        .map(line -> Diagnostics.start(line, 4 * MAX_CHARS))
        .toList();
  }

  /** The exception under the last traceback. Py4J's only wraps Java's, which follows it. */
  private static Optional<String> ofPython(List<String> lines) {
    List<String> rest =
        lines.subList(
            Math.max(0, lines.lastIndexOf("Traceback (most recent call last):")), lines.size());
    return rest.isEmpty() || !rest.get(0).startsWith("Traceback (")
        ? Optional.empty()
        : rest.stream()
            .skip(1)
            .filter(line -> !Character.isWhitespace(line.charAt(0)))
            .findFirst()
            .map(
                line ->
                    line.startsWith("py4j.")
                        ? ofJava(rest.subList(rest.indexOf(line) + 1, rest.size())).orElse(line)
                        : line);
  }

  /** The last exception, which is the root cause of the last trace. */
  private static Optional<String> ofJava(List<String> lines) {
    return last(lines, line -> THROWN.matcher(line).find())
        .map(
            line -> {
              Matcher thrown = THROWN.matcher(line);
              return thrown.find() ? line.substring(thrown.start()) : line;
            });
  }

  private static Optional<String> complaint(List<String> lines) {
    return last(lines, line -> COMPLAINT.matcher(line).find());
  }

  private static Optional<String> last(List<String> lines, Predicate<String> test) {
    return Lists.reverse(lines).stream()
        .filter(line -> !ROUTINE.matcher(line).find() && test.test(line))
        .findFirst();
  }
}
