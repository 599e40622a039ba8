package dev.bobbin.queue;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.Caller;

/**
 * Says where some applications go.
 *
 * @param who a user, a group or an application's name; {@code *} or {@code %user} for all
 * @param queue may hold the variables of {@link Mapping}
 * @param creates how many levels of the queue's path may be made on demand
 * @param fallback what happens if there is no such leaf
 */
public record MappingRule(
    boolean byGroup,
    String who,
    String queue,
    boolean byName,
    Effect effect,
    int creates,
    Fallback fallback) {
  public static final String ALL = "*";
  public static final int ANY_LEVELS = Integer.MAX_VALUE;

  /** What it does to an application that it matches. */
  public enum Effect {
    PLACE,
    SET_DEFAULT,
    REJECT
  }

  /** The next rule, the default queue, or a refusal. */
  public enum Fallback {
    SKIP,
    DEFAULT,
    REJECT
  }

  /** Format 1 has only the first three. */
  public MappingRule {
    effect = requireNonNullElse(effect, Effect.PLACE);
    fallback = requireNonNullElse(fallback, Fallback.SKIP);
  }

  boolean matches(Caller caller, String application) {
    return who.equals(ALL)
        || (byGroup
            ? caller.groups().contains(who)
            : byName
                ? who.equals("%application") || who.equals(application)
                : who.equals("%user") || who.equals(caller.user()));
  }
}
