package dev.bobbin.cli.replay;

import dev.bobbin.cli.time.Times;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Recorded;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import dev.bobbin.settings.SetupException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** The value of {@code --at}: a step's number, or a time. */
public final class Moment {
  /** Larger numbers are times, in epoch milliseconds. */
  private static final long MAX_STEP = 99_999_999_999L;

  private Moment() {}

  /** Says of a step's number and event whether they come after the moment. */
  public static BiPredicate<Long, Recorded> after(String text, History history) {
    String given = text.strip();
    if (given.matches("\\d{1,18}") && Long.parseLong(given) <= MAX_STEP) {
      return (step, event) -> step > Long.parseLong(given);
    }
    long time = time(given, history);
    return (step, event) -> event.journaled().at() > time;
  }

  private static long time(String text, History history) {
    try {
      return Times.moment(text, () -> onlyDay(history, ZoneId.systemDefault()));
    } catch (IllegalArgumentException e) {
      throw new SetupException(
          "--at takes a step's number, or a time such as 14:03:07.250 or 2030-01-31T14:03:07, not \"%s\"."
              .formatted(text),
          e);
    }
  }

  private static LocalDate onlyDay(History history, ZoneId zone) {
    try (Stream<Step> steps = new Replay(history).steps(history, 0)) {
      List<LocalDate> days =
          steps
              .map(step -> LocalDate.ofInstant(Instant.ofEpochMilli(step.at()), zone))
              .distinct()
              .limit(2)
              .toList();
      if (days.size() != 1) {
        throw new SetupException(
            "The history spans more than one day, so give --at the date too, as in 2030-01-31T14:03:07.");
      }
      return days.get(0);
    }
  }
}
