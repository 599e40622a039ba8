package dev.bobbin.queue;

import dev.bobbin.model.Caller;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One application's way through the mapping rules. */
public final class Mapping {
  /** The Fair Scheduler's meaning of the queue that was asked for: a path from the root. */
  public static final String SPECIFIED_PATH = "%specified_path";

  /** What a rule's queue may hold. */
  public static final Pattern VARIABLE =
      Pattern.compile(
          "%(user|primary_group|secondary_group|application|specified_path|specified|default)");

  private static final String SECONDARY = "%secondary_group";
  private static final String DEFAULT_PATH = Queue.ROOT + "." + Queues.DEFAULT_QUEUE;

  private final Queues queues;
  private final Caller caller;
  private final String asked;
  private final String application;
  private String usual = DEFAULT_PATH;

  public Mapping(Queues queues, Caller caller, String asked, String application) {
    this.queues = queues;
    this.caller = caller;
    this.asked = asked;
    this.application = application;
  }

  /** The queue that the rules choose, or else the one asked for. Empty if they refuse it. */
  public Optional<String> choose() {
    if (!queues.rulesOverride() && !asked.equals(Queues.DEFAULT_QUEUE)) {
      return Optional.of(asked);
    }
    for (MappingRule rule : queues.rules()) {
      if (!rule.matches(caller, application)) {
        continue;
      }
      if (rule.effect() == MappingRule.Effect.SET_DEFAULT) {
        usual = fill(rule.queue(), "");
        continue;
      }
      if (rule.effect() == MappingRule.Effect.REJECT) {
        return Optional.empty();
      }
      Optional<String> leaf = leafFor(rule);
      if (leaf.isPresent() || rule.fallback() == MappingRule.Fallback.REJECT) {
        return leaf;
      }
      if (rule.fallback() == MappingRule.Fallback.DEFAULT) {
        return Optional.of(usual);
      }
    }
    return Optional.of(asked);
  }

  private Optional<String> leafFor(MappingRule rule) {
    int at = rule.queue().indexOf(SECONDARY);
    // A group counts only if a queue has its name. The Fair Scheduler tries the primary one too.
    Optional<String> group =
        at < 0
            ? Optional.of("")
            : caller.groups().stream()
                .skip(queues.fairForm() ? 0 : 1)
                .filter(
                    one ->
                        !queues
                            .named(fill(rule.queue().substring(0, at + SECONDARY.length()), one))
                            .isEmpty())
                .findFirst();
    return group
        .flatMap(one -> queues.leaf(fill(rule.queue(), one), rule.creates()))
        .map(Queue::path);
  }

  /** A variable without a value leaves a name that no queue has. */
  private String fill(String pattern, String secondaryGroup) {
    String specified = asked.equals(Queues.DEFAULT_QUEUE) ? "" : asked;
    return VARIABLE
        .matcher(pattern)
        .replaceAll(
            variable ->
                Matcher.quoteReplacement(
                    switch (variable.group(1)) {
                      case "user" -> asName(caller.user());
                      case "primary_group" ->
                          asName(caller.groups().stream().findFirst().orElse(""));
                      case "secondary_group" -> asName(secondaryGroup);
                      case "application" -> asName(application);
                      case "specified" -> specified;
                      case "specified_path" ->
                          (specified + ".").startsWith(Queue.ROOT + ".")
                              ? specified
                              : Queue.ROOT + "." + specified;
                      default -> usual;
                    }));
  }

  private static String asName(String text) {
    return text.replace(".", "_dot_");
  }
}
