package dev.bobbin.cluster.queues;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import dev.bobbin.queue.Mapping;
import dev.bobbin.queue.MappingRule;
import dev.bobbin.queue.MappingRule.Effect;
import dev.bobbin.queue.MappingRule.Fallback;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the mapping rules of a {@code capacity-scheduler.xml}, in their short form or as JSON. */
final class CapacityRules {
  private static final Map<String, String> POLICIES =
      Map.of(
          "user", "%user",
          "primaryGroup", "%primary_group",
          "secondaryGroup", "%secondary_group",
          "primaryGroupUser", "%primary_group.%user",
          "secondaryGroupUser", "%secondary_group.%user",
          "applicationName", "%application");
  private static final Map<String, Fallback> FALLBACKS =
      Map.of("skip", Fallback.SKIP, "placeDefault", Fallback.DEFAULT, "reject", Fallback.REJECT);

  private CapacityRules() {}

  static List<MappingRule> read(QueueKeys keys, Queues tree) {
    boolean json = keys.choice("mapping-rule-format", "json", "legacy", false);
    List<MappingRule> rules = json ? fromJson(keys) : fromText(keys);
    for (MappingRule rule : rules) {
      String what =
          "%s sends %s to \"%s\""
              .formatted(json ? "a mapping rule" : "queue-mappings", rule.who(), rule.queue());
      if (Mapping.VARIABLE.matcher(rule.queue()).replaceAll("").contains("%")) {
        throw keys.refuse(what + ", which has an unknown variable");
      }
      if (rule.effect() == Effect.PLACE
          && !rule.queue().contains("%")
          && tree.leaf(rule.queue(), MappingRule.ANY_LEVELS).isEmpty()) {
        throw keys.refuse(what + ", which does not name one leaf queue");
      }
    }
    return rules;
  }

  private static List<MappingRule> fromText(QueueKeys keys) {
    List<MappingRule> rules = new ArrayList<>();
    for (String rule :
        Splitter.onPattern("[,\\n]")
            .trimResults()
            .omitEmptyStrings()
            .split(keys.text("queue-mappings").orElse(""))) {
      String[] parts = rule.split("\\s*:\\s*", -1);
      if (parts.length != 3
          || !parts[0].matches("[ugUG]")
          || parts[1].isEmpty()
          || parts[2].isEmpty()) {
        throw keys.refuse(
            "the queue mapping \"%s\" must be u:USER:QUEUE or g:GROUP:QUEUE".formatted(rule));
      }
      rules.add(
          new MappingRule(
              parts[0].equalsIgnoreCase("g"),
              parts[1],
              parts[2],
              false,
              Effect.PLACE,
              MappingRule.ANY_LEVELS,
              Fallback.DEFAULT));
    }
    return rules;
  }

  private static List<MappingRule> fromJson(QueueKeys keys) {
    Optional<String> inline = keys.text("mapping-rule-json");
    Optional<String> file = keys.text("mapping-rule-json-file");
    if (inline.isEmpty() && file.isEmpty()) {
      return List.of();
    }
    JsonNode rules;
    try {
      ObjectMapper json = new ObjectMapper();
      rules =
          (inline.isPresent()
                  ? json.readTree(inline.get())
                  : json.readTree(Path.of(file.orElseThrow()).toFile()))
              .path("rules");
    } catch (IOException e) {
      throw keys.refuse("the JSON mapping rules cannot be read: " + Causes.describe(e));
    }
    if (!rules.isArray()) {
      throw keys.refuse("the JSON mapping rules must be an object with a list of \"rules\"");
    }
    return Streams.stream(rules).map(rule -> rule(keys, rule)).toList();
  }

  private static MappingRule rule(QueueKeys keys, JsonNode rule) {
    String type = rule.path("type").asText("");
    String who = rule.path("matches").asText("").strip();
    String policy = rule.path("policy").asText("");
    String parent = rule.path("parentQueue").asText("");
    String value = rule.path("value").asText("");
    Fallback fallback = FALLBACKS.get(rule.path("fallbackResult").asText("skip"));
    String queue =
        switch (policy) {
          case "reject" -> Queue.ROOT;
          case "custom" -> rule.path("customPlacement").asText("");
          case "setDefaultQueue" -> value;
          case "defaultQueue" -> value.isEmpty() ? "%default" : value;
          case "specified" -> "%specified";
          default ->
              POLICIES.containsKey(policy)
                  ? (parent.isEmpty() ? "" : parent + ".") + POLICIES.get(policy)
                  : "";
        };
    String fault =
        !type.matches("user|group|application")
            ? "a type of user, group or application"
            : who.isEmpty()
                ? "\"matches\""
                : queue.isEmpty()
                    ? "a known policy, with its queue"
                    : "a fallbackResult of skip, placeDefault or reject";
    if (!type.matches("user|group|application")
        || who.isEmpty()
        || queue.isEmpty()
        || fallback == null) {
      throw keys.refuse("the mapping rule %s lacks %s".formatted(rule, fault));
    }
    return new MappingRule(
        type.equals("group"),
        who,
        queue,
        type.equals("application"),
        policy.equals("reject")
            ? Effect.REJECT
            : policy.equals("setDefaultQueue") ? Effect.SET_DEFAULT : Effect.PLACE,
        rule.path("create").asBoolean(true) ? MappingRule.ANY_LEVELS : 0,
        fallback);
  }
}
