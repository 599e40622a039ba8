package dev.bobbin.cli.replay;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.text.Json;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Redacted;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Walks through a story at a prompt, forwards and back. */
public final class Stepper {
  private static final String HELP =
      "Enter or n: next. b: back. A number: go there. /TEXT: find. s: the full state here. q: quit.";

  private final History history;
  private final List<Step> steps;
  private final StoryPrinter printer;

  public Stepper(History history, StoryPrinter printer) {
    this.history = history;
    this.printer = printer;
    try (Stream<Step> all = new Replay(history).steps(history, 0)) {
      steps = all.toList();
    }
  }

  public void walk(BufferedReader input, long first) throws IOException {
    System.err.printf("%d steps. %s%n", steps.size(), HELP);
    int at = show(first - 1);
    while (true) {
      System.err.printf("%d/%d> ", at + 1, steps.size());
      String line = requireNonNullElse(input.readLine(), "q").strip();
      String key = line.toLowerCase(Locale.ROOT);
      long number = at + 1L;
      if (key.equals("q")) {
        return;
      } else if (key.isEmpty() || key.equals("n")) {
        at = show(at + 1L);
      } else if (key.equals("b") || key.equals("p")) {
        at = show(at - 1L);
      } else if (key.matches("\\d{1,18}")) {
        at = show(Long.parseLong(key) - 1);
      } else if (key.startsWith("/")) {
        at = find(key.substring(1), at);
      } else if (key.equals("s")) {
        System.out.print(
            Json.format(
                Redacted.json(Replay.until(history, (next, event) -> next > number).states())));
      } else {
        System.err.println(HELP);
      }
    }
  }

  private int find(String text, int from) {
    OptionalInt found =
        IntStream.range(from + 1, steps.size())
            .filter(i -> steps.get(i).toString().toLowerCase(Locale.ROOT).contains(text))
            .findFirst();
    if (found.isEmpty()) {
      System.err.println("No later step has that.");
    }
    return found.isPresent() ? show(found.getAsInt()) : from;
  }

  private int show(long wanted) {
    int index = (int) Math.max(0, Math.min(steps.size() - 1, wanted));
    if (!steps.isEmpty()) {
      printer.print(steps.get(index));
    }
    return index;
  }
}
