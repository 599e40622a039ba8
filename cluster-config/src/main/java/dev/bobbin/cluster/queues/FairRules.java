package dev.bobbin.cluster.queues;

import dev.bobbin.queue.Mapping;
import dev.bobbin.queue.MappingRule;
import dev.bobbin.queue.MappingRule.Effect;
import dev.bobbin.queue.MappingRule.Fallback;
import dev.bobbin.queue.Queue;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Reads the Fair Scheduler's placement policy as mapping rules. An application that none places is
 * refused.
 */
final class FairRules {
  private static final String DEFAULT_PATH = "root.default";
  private static final MappingRule REJECT =
      new MappingRule(false, MappingRule.ALL, "", false, Effect.REJECT, 0, Fallback.SKIP);

  private FairRules() {}

  static List<MappingRule> read(Settings settings, FairElement top) {
    boolean create = settings.get(ManagerKeys.FAIR_NEW_QUEUES);
    boolean byUser = settings.get(ManagerKeys.FAIR_USER_QUEUES);
    List<MappingRule> rules = new ArrayList<>();
    top.all("queuePlacementPolicy")
        .forEach(policy -> policy.all("rule").forEach(rule -> rules.add(rule(rule))));
    if (rules.isEmpty()) {
      int levels = create ? MappingRule.ANY_LEVELS : 0;
      rules.add(place(Mapping.SPECIFIED_PATH, levels));
      if (byUser) {
        rules.add(place("root.%user", levels));
      }
      if (!byUser || !create) {
        rules.add(place(DEFAULT_PATH, 1));
      }
    }
    rules.add(REJECT);
    return rules;
  }

  private static MappingRule rule(FairElement rule) {
    String queue = rule.attribute("queue");
    Optional<MappingRule> parent = rule.all("rule").stream().findFirst().map(FairRules::rule);
    String under = parent.map(MappingRule::queue).orElse(Queue.ROOT);
    if (!rule.attribute("create").matches("(?i)|true|false")) {
      throw rule.refuse("create must be true or false");
    }
    int levels =
        rule.attribute("create").equalsIgnoreCase("false")
            ? 0
            : parent.filter(outer -> outer.creates() == 0).isPresent() ? 1 : MappingRule.ANY_LEVELS;
    return switch (rule.attribute("name")) {
      case "specified" -> place(Mapping.SPECIFIED_PATH, levels);
      case "user", "nestedUserQueue" -> place(under + ".%user", levels);
      case "primaryGroup" -> place(under + ".%primary_group", levels);
      case "secondaryGroupExistingQueue" -> place(under + ".%secondary_group", levels);
      case "default" ->
          place(
              queue.isEmpty()
                  ? DEFAULT_PATH
                  : (queue + ".").startsWith("root.") ? queue : "root." + queue,
              levels);
      case "reject" -> REJECT;
      default -> throw rule.refuse("there is no such placement rule");
    };
  }

  private static MappingRule place(String queue, int levels) {
    return new MappingRule(
        false, MappingRule.ALL, queue, false, Effect.PLACE, levels, Fallback.SKIP);
  }
}
