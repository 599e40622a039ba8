package dev.bobbin.cluster.queues;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.bobbin.model.Acl;
import dev.bobbin.model.Resources;
import dev.bobbin.queue.Growth;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.settings.Settings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the tree of a {@code capacity-scheduler.xml}. */
final class CapacityFile {
  private static final double TOLERANCE_PERCENT = 0.05;
  private static final String FLEXIBLE = "auto-queue-creation-v2";
  private static final int USUAL_MAX_QUEUES = 1000;

  /**
   * What a queue gets from its parent.
   *
   * @param ranked whether it and its siblings are ordered by their priorities
   * @param parts its fraction of the cluster, by label
   */
  private record Heritage(Queue parent, boolean ranked, Map<String, Float> parts) {}

  private final QueueKeys keys;
  private final CapacityLimits limits;
  private final boolean builtIn;
  private final boolean memoryOnly;
  private int count;

  CapacityFile(Settings settings, QueueKeys keys) {
    this.keys = keys;
    // A file that defines no queues only adjusts the built-in one, so it keeps Bobbin's defaults.
    builtIn = keys.raw("root.queues").isEmpty();
    limits = new CapacityLimits(settings, keys, builtIn);
    String calculator = keys.text("resource-calculator").orElse("");
    if (!calculator.matches("|.*(Default|Dominant)ResourceCalculator")) {
      throw keys.invalid(
          "resource-calculator", "the DefaultResourceCalculator or the DominantResourceCalculator");
    }
    memoryOnly = calculator.endsWith("DefaultResourceCalculator");
  }

  QueueFile read() {
    Queue root = queue(Queue.ROOT, new Heritage(limits.aboveTheRoot(), false, Map.of("", 1f)));
    Queues queues =
        new Queues(
            root,
            CapacityRules.read(keys, Queues.of(root)),
            keys.flag("queue-mappings-override.enable", false),
            limits.userCaps(),
            memoryOnly,
            false);
    return new QueueFile(queues, keys.unused());
  }

  private Queue queue(String path, Heritage heritage) {
    QueueFile.requireRoom(++count, path, keys::refuse);
    QueueKeys own = keys.under(path);
    boolean root = path.equals(Queue.ROOT);
    List<String> names =
        own.list("queues").orElse(root ? List.of(Queues.DEFAULT_QUEUE) : List.of());
    if (Set.copyOf(names).size() < names.size() || !names.stream().allMatch(Queue::isName)) {
      throw own.invalid("queues", "distinct names of letters, digits, - and _");
    }
    Queue bare = bare(own, path, heritage, root || builtIn ? Share.ALL : Share.percent(0));
    List<Map<String, Float>> parts =
        partsOf(
            names.stream().map(name -> keys.under(path + "." + name)).toList(), heritage.parts());
    boolean ranked = CapacityLimits.ranksChildren(own);
    List<Queue> children =
        IntStream.range(0, names.size())
            .mapToObj(
                i ->
                    queue(
                        path + "." + names.get(i),
                        new Heritage(bare, ranked, builtIn ? heritage.parts() : parts.get(i))))
            .toList();
    Queue queue = bare.copy(path, children, growth(own, bare, heritage.parts()));
    if (root && queue.isLeaf()) {
      throw own.invalid("queues", "distinct names of letters, digits, - and _");
    }
    if (!queue.mayUse(queue.defaultLabel()) && queue.isLeaf()) {
      throw keys.refuse(
          "queue %s has the default label \"%s\", which it may not use"
              .formatted(path, queue.defaultLabel()));
    }
    checkSums(queue);
    return queue;
  }

  /** Without what is below it. */
  private Queue bare(QueueKeys own, String path, Heritage heritage, Share usualCapacity) {
    Queue parent = heritage.parent();
    boolean root = path.equals(Queue.ROOT);
    Map<String, Share> capacities = shares(own, "capacity");
    capacities.putIfAbsent("", usualCapacity);
    Map<String, Share> maximums = shares(own, "maximum-capacity");
    if (root) {
      maximums.clear();
    }
    maximums.putIfAbsent("", Share.ALL);
    return new Queue(
        path,
        capacities,
        maximums,
        own.choice("state", "STOPPED", "RUNNING", false),
        own.raw("acl_submit_applications").map(Acl::parse).orElse(root ? Acl.EVERYONE : Acl.NOBODY),
        own.raw("acl_administer_queue").map(Acl::parse).orElse(Acl.NOBODY),
        own.list("accessible-node-labels").orElse(parent.labels()),
        own.text("default-node-label-expression").orElse(parent.defaultLabel()),
        limits.of(own, parent.limits(), root ? null : Collections.max(heritage.parts().values())),
        List.of(),
        limits.policyOf(own, parent.policy(), heritage.ranked()),
        null);
  }

  /** By label. */
  private Map<String, Share> shares(QueueKeys own, String key) {
    Map<String, Share> shares = new TreeMap<>();
    QueueKeys labels = own.under("accessible-node-labels");
    for (String label : Sets.union(Set.of(""), labels.namesBefore(key))) {
      QueueKeys at = label.isEmpty() ? own : labels.under(label);
      boolean maximum = !key.equals("capacity");
      if (!maximum || !at.text(key).orElse("").matches("-1(\\.0*)?")) {
        at.parse(key, text -> Amounts.share(text, memoryOnly))
            .ifPresent(share -> shares.put(label, share));
      }
      if (maximum && shares.getOrDefault(label, Share.ALL).kind() == Share.Kind.WEIGHT) {
        throw at.invalid(key, "a percentage or an amount");
      }
    }
    return shares;
  }

  /**
   * Siblings' fractions of the cluster, in YARN's precision. An amount is no fixed part, and counts
   * as all.
   */
  private List<Map<String, Float>> partsOf(List<QueueKeys> siblings, Map<String, Float> ofParent) {
    List<Map<String, Share>> all =
        siblings.stream()
            .map(
                own ->
                    Maps.transformValues(
                        shares(own, "capacity"), share -> share.of(Resources.MEMORY)))
            .toList();
    Map<String, Double> weights = new HashMap<>();
    all.forEach(
        shares ->
            shares.forEach(
                (label, share) ->
                    weights.merge(
                        label,
                        share.kind() == Share.Kind.WEIGHT ? share.value() : 0,
                        Double::sum)));
    List<Map<String, Float>> parts = new ArrayList<>();
    for (Map<String, Share> shares : all) {
      Map<String, Float> own = new HashMap<>(Map.of("", 0f));
      shares.forEach(
          (label, share) ->
              own.put(
                  label,
                  ofParent.getOrDefault(label, 1f)
                      * switch (share.kind()) {
                        case PERCENT -> (float) share.value() / 100;
                        case WEIGHT ->
                            share.value() == 0
                                ? 0
                                : (float) (share.value() / weights.getOrDefault(label, 1.0));
                        default -> 1;
                      }));
      parts.add(own);
    }
    return parts;
  }

  private @Nullable Growth growth(QueueKeys own, Queue parent, Map<String, Float> parts) {
    if (own.flag(FLEXIBLE + ".enabled", false)) {
      int levels =
          own.count(
              FLEXIBLE + ".maximum-queue-depth", keys.count(FLEXIBLE + ".maximum-queue-depth", 2));
      return flexible(
          parent,
          own.count(FLEXIBLE + ".max-queues", USUAL_MAX_QUEUES),
          Math.min(QueueFile.MAX_DEPTH, levels));
    }
    if (!own.flag("auto-create-child-queue.enabled", false)) {
      return null;
    }
    QueueKeys template = own.under("leaf-queue-template");
    Queue leaf =
        bare(
            template,
            parent.path() + ".*",
            new Heritage(parent, false, partsOf(List.of(template), parts).get(0)),
            Share.percent(0));
    return new Growth(
        leaf, leaf, own.count("auto-create-child-queue.max-queues", USUAL_MAX_QUEUES), 1);
  }

  private Growth flexible(Queue parent, int maxQueues, int levels) {
    String path = parent.path() + ".*";
    // Such a queue's weight is often small, so YARN lifts the limits that follow from it.
    Heritage heritage = new Heritage(limits.lifted(parent), false, Map.of("", 1f));
    Function<String, Queue> made =
        kind -> bare(templates(parent.path(), kind), path, heritage, Share.weight(1));
    Queue between = made.apply("parent-template");
    return new Growth(
        made.apply("leaf-template"),
        levels > 1
            ? between.copy(path, List.of(), flexible(between, USUAL_MAX_QUEUES, levels - 1))
            : between,
        maxQueues,
        levels);
  }

  /**
   * Under the parent's own path, and then under those with more and more of its end as wildcards.
   */
  private QueueKeys templates(String parent, String kind) {
    List<String> names = new ArrayList<>(List.of(parent.split("\\.", -1)));
    Set<String> paths = new LinkedHashSet<>(List.of(parent));
    for (int i = names.size() - 1; i > 0; i--) {
      names.set(i, "*");
      paths.add(String.join(".", names));
    }
    return keys.under(List.copyOf(paths)).under(FLEXIBLE).under(List.of(kind, "template"));
  }

  private void checkSums(Queue parent) {
    for (String label :
        parent.children().stream()
            .flatMap(child -> child.capacities().keySet().stream())
            .distinct()
            .toList()) {
      List<Share> shares = Queue.sharesOf(parent.children(), label);
      double sum =
          shares.stream()
              .filter(share -> share.kind() == Share.Kind.PERCENT)
              .mapToDouble(Share::value)
              .sum();
      boolean allPercent = shares.stream().allMatch(share -> share.kind() == Share.Kind.PERCENT);
      if (sum > 100 + TOLERANCE_PERCENT
          || (allPercent && sum > 0 && sum < 100 - TOLERANCE_PERCENT)) {
        throw keys.refuse(
            "the capacities under %s%s add up to %s%%, not 100%%"
                .formatted(
                    parent.path(), label.isEmpty() ? "" : " for the label " + label, (float) sum));
      }
    }
  }
}
