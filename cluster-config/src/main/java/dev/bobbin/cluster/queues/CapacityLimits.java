package dev.bobbin.cluster.queues;

import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import dev.bobbin.model.Acl;
import dev.bobbin.model.Resources;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.Share;
import dev.bobbin.queue.UserCaps;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads what a {@code capacity-scheduler.xml} allows each queue's applications and users. */
final class CapacityLimits {
  private static final double MAX_SECONDS = 3e9;
  private static final double MAX_FACTOR = 1e6;
  private static final String RUNNING = "max-parallel-apps";
  private static final Pattern RIGHT = Pattern.compile("\\s*\\[([^]]*)]\\s*");

  private final QueueKeys keys;
  private final boolean builtIn;
  private final int maxApps;
  private final QueuePolicy.@Nullable Rivalry rivalry;

  CapacityLimits(Settings settings, QueueKeys keys, boolean builtIn) {
    rivalry = rivalry(settings);
    this.keys = keys;
    this.builtIn = builtIn;
    maxApps = keys.count("maximum-applications", QueueLimits.DEFAULT.maxApps());
  }

  /** Holds what is set without a path, for the root to inherit. */
  Queue aboveTheRoot() {
    QueueLimits base = QueueLimits.DEFAULT;
    return Queue.of("", Share.ALL, List.of())
        .with(new QueuePolicy(0, Integer.MAX_VALUE, Map.of(), List.of(), null, rivalry))
        .with(
            new QueueLimits(
                builtIn,
                keys.number("user-limit-factor", builtIn ? -1 : 1, -1, MAX_FACTOR),
                keys.number("minimum-user-limit-percent", 100, 0, 100),
                keys.number("maximum-am-resource-percent", base.masterShare(), 0, 100),
                true,
                0,
                0,
                0,
                maxApps,
                base.maxContainer()));
  }

  /** The same queue, without a limit on one user or on masters. */
  Queue lifted(Queue queue) {
    QueueLimits own = queue.limits();
    return queue.with(
        new QueueLimits(
            own.fair(),
            -1,
            own.minimumUserPercent(),
            1,
            own.preemptable(),
            own.defaultPriority(),
            own.defaultLifetimeMs(),
            own.maxLifetimeMs(),
            own.maxApps(),
            own.maxContainer()));
  }

  static boolean ranksChildren(QueueKeys own) {
    return own.text("ordering-policy")
        .orElse("")
        .matches("(?i)priority-utilization|.*PriorityUtilizationQueueOrderingPolicy");
  }

  /** {@code part} is the queue's fraction of the cluster, or null for the root. */
  QueueLimits of(QueueKeys own, QueueLimits parent, @Nullable Float part) {
    long maxLifetimeMs = lifetime(own, "maximum-application-lifetime", parent.maxLifetimeMs());
    long defaultLifetimeMs =
        lifetime(own, "default-application-lifetime", parent.defaultLifetimeMs());
    if (maxLifetimeMs > 0
        && defaultLifetimeMs > maxLifetimeMs
        && own.text("default-application-lifetime").isPresent()) {
      throw own.invalid("default-application-lifetime", "at most the maximum lifetime");
    }
    Resources largest =
        Resources.of(
            positive(own, "maximum-allocation-mb", parent.maxContainer().memoryMb()),
            positive(own, "maximum-allocation-vcores", parent.maxContainer().vcores()));
    int forEach = keys.count("global-queue-max-application", 0);
    return new QueueLimits(
        isFair(own, parent.fair()),
        own.number("user-limit-factor", parent.userLimitFactor(), -1, MAX_FACTOR),
        own.number("minimum-user-limit-percent", parent.minimumUserPercent(), 0, 100),
        own.number("maximum-am-resource-percent", parent.masterShare(), 0, 100),
        !own.flag("disable_preemption", !parent.preemptable()),
        own.count("default-application-priority", parent.defaultPriority()),
        defaultLifetimeMs,
        maxLifetimeMs,
        part == null
            ? maxApps
            : own.count(
                "maximum-applications",
                forEach > 0 ? Math.min(forEach, maxApps) : (int) (maxApps * part)),
        own.parse("maximum-allocation", Amounts::amount).orElse(largest));
  }

  QueuePolicy policyOf(QueueKeys own, QueuePolicy parent, boolean ranked) {
    Map<String, Double> weights = new TreeMap<>(parent.userWeights());
    QueueKeys users = own.under("user-settings");
    users
        .namesBefore("weight")
        .forEach(user -> weights.put(user, users.number(user + ".weight", 1, 0, MAX_FACTOR)));
    int priority = (int) own.number("priority", 0, Integer.MIN_VALUE, Integer.MAX_VALUE);
    boolean peaceful =
        own.flag("intra-queue-preemption.disable_preemption", parent.rivalry() == null);
    return new QueuePolicy(
        ranked ? priority : 0,
        own.count(RUNNING, keys.count(RUNNING, Integer.MAX_VALUE)),
        weights,
        own.parse("acl_application_max_priority", CapacityLimits::rights).orElse(List.of()),
        null,
        peaceful ? null : rivalry);
  }

  UserCaps userCaps() {
    QueueKeys users = keys.under("user");
    int usual = users.count(RUNNING, Integer.MAX_VALUE);
    return new UserCaps(
        usual,
        Maps.toMap(users.namesBefore(RUNNING), user -> users.count(user + "." + RUNNING, usual)));
  }

  private static QueuePolicy.@Nullable Rivalry rivalry(Settings settings) {
    String order = settings.get(ManagerKeys.RIVALRY_ORDER).toLowerCase(Locale.ROOT);
    if (!order.matches("(userlimit|priority)_first")) {
      throw settings.invalid(ManagerKeys.RIVALRY_ORDER, "userlimit_first or priority_first");
    }
    double threshold = settings.get(ManagerKeys.RIVALRY_THRESHOLD);
    return settings.get(ManagerKeys.RIVALRY)
        ? new QueuePolicy.Rivalry(order.equals("priority_first"), threshold)
        : null;
  }

  private static boolean isFair(QueueKeys own, boolean inherited) {
    String policy =
        own.text("ordering-policy")
            .orElse("")
            .toLowerCase(Locale.ROOT)
            .replaceFirst("^org\\.apache\\..*\\.", "");
    if (!policy.matches("|fair(orderingpolicy)?|fifo.*|(priority-?)?utilization.*")) {
      throw own.invalid("ordering-policy", "fifo or fair");
    }
    // On a parent the key orders queues.
    return policy.startsWith("fair") || (inherited && !policy.startsWith("fifo"));
  }

  private static List<QueuePolicy.PriorityRight> rights(String text) {
    IllegalArgumentException wrong =
        new IllegalArgumentException(
            "* or like [user=ann group=staff max_priority=5 default_priority=2]");
    if (!text.equals("*") && !RIGHT.matcher(text).replaceAll("").isEmpty()) {
      throw wrong;
    }
    List<QueuePolicy.PriorityRight> rights = new ArrayList<>();
    for (MatchResult right : RIGHT.matcher(text).results().toList()) {
      Map<String, String> fields = new HashMap<>();
      for (String field :
          right.group(1).strip().replaceAll("\\s*([,=])\\s*", "$1").split("\\s+", -1)) {
        if (!field.matches("(?i)(user|group)=\\S*|(max|default)_priority=\\d{1,9}")) {
          throw wrong;
        }
        fields.put(
            field.substring(0, field.indexOf('=')).toLowerCase(Locale.ROOT),
            field.substring(field.indexOf('=') + 1));
      }
      int most =
          Integer.parseInt(
              Optional.ofNullable(fields.get("max_priority")).orElseThrow(() -> wrong));
      rights.add(
          new QueuePolicy.PriorityRight(
              Acl.parse(fields.getOrDefault("user", "") + " " + fields.getOrDefault("group", "")),
              most,
              Ints.tryParse(fields.getOrDefault("default_priority", ""))));
    }
    return rights;
  }

  private static long positive(QueueKeys own, String key, long fallback) {
    int value = own.count(key, 0);
    return value > 0 ? value : fallback;
  }

  private static long lifetime(QueueKeys own, String key, long inheritedMs) {
    double seconds = own.number(key, -1, -1, MAX_SECONDS);
    return seconds < 0 ? inheritedMs : (long) (seconds * 1000);
  }
}
