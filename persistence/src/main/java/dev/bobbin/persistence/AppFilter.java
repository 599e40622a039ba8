package dev.bobbin.persistence;

import dev.bobbin.protocol.AppPhase;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which applications to list. An empty set, or a null name, matches all. Ranges are inclusive. */
public record AppFilter(
    Set<String> states,
    Set<String> users,
    Set<String> queues,
    Set<String> types,
    Set<String> tags,
    @Nullable String name,
    long submittedFrom,
    long submittedTo,
    long endedFrom,
    long endedTo) {
  public static final AppFilter ALL =
      new AppFilter(
          Set.of(),
          Set.of(),
          Set.of(),
          Set.of(),
          Set.of(),
          null,
          0,
          Long.MAX_VALUE,
          0,
          Long.MAX_VALUE);

  public static AppFilter liveIn(Set<String> queues) {
    return new AppFilter(
        Set.of(AppPhase.ACCEPTED.name(), AppPhase.RUNNING.name()),
        Set.of(),
        queues,
        Set.of(),
        Set.of(),
        null,
        0,
        Long.MAX_VALUE,
        0,
        Long.MAX_VALUE);
  }

  public static AppFilter ofType(String type) {
    return new AppFilter(
        Set.of(),
        Set.of(),
        Set.of(),
        Set.of(type),
        Set.of(),
        null,
        0,
        Long.MAX_VALUE,
        0,
        Long.MAX_VALUE);
  }

  /** Whether it matches no application that has ended. */
  boolean isOnlyLive() {
    return !states.isEmpty()
        && Stream.of(AppPhase.FINISHED, AppPhase.FAILED, AppPhase.KILLED)
            .map(Enum::name)
            .noneMatch(states::contains);
  }

  /** The SQL condition. Its values are added to {@code values}. */
  String condition(List<Object> values) {
    StringJoiner all = new StringJoiner(" AND ").setEmptyValue("1 = 1");
    BiConsumer<String, Collection<?>> in =
        (template, allowed) -> {
          if (!allowed.isEmpty()) {
            all.add(template.formatted(Sql.placeholders(allowed)));
            values.addAll(allowed);
          }
        };
    in.accept("state IN %s", states);
    in.accept("user_name IN %s", users);
    in.accept("queue IN %s", queues);
    in.accept("type IN %s", lowerCase(types));
    in.accept("number IN (SELECT number FROM application_tags WHERE tag IN %s)", lowerCase(tags));
    in.accept("name IN %s", name == null ? List.of() : List.of(name));
    in.accept("submitted_at >= %s", submittedFrom > 0 ? List.of(submittedFrom) : List.of());
    in.accept(
        "submitted_at <= %s", submittedTo < Long.MAX_VALUE ? List.of(submittedTo) : List.of());
    in.accept("ended_at >= %s", endedFrom > 0 ? List.of(endedFrom) : List.of());
    in.accept("ended_at <= %s", endedTo < Long.MAX_VALUE ? List.of(endedTo) : List.of());
    return all.toString();
  }

  private static List<String> lowerCase(Set<String> words) {
    return words.stream().map(word -> word.toLowerCase(Locale.ROOT)).toList();
  }
}
