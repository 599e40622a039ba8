package dev.bobbin.cluster.queues;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Acl;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.queue.Growth;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.QueuePolicy.Starvation;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.queue.UserCaps;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.SiteFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.xml.sax.InputSource;

/**
 * Reads the queues of a {@code fair-scheduler.xml}. Every parent there gets further queues on
 * demand.
 */
final class FairFile {
  /** The Fair Scheduler has no limit, and a manager's memory has one. */
  private static final int MAX_APPS = 100_000;

  private static final double MAX_WEIGHT = 1e9;

  private final Settings settings;
  private final FairElement top;
  private final boolean preemption;
  private int count;

  FairFile(Settings settings, Optional<Path> file) {
    this.settings = settings;
    preemption = settings.get(ManagerKeys.FAIR_PREEMPTION);
    // Only the usual file may be missing, as on a site that has never written one.
    Optional<Path> present =
        file.filter(
            path ->
                !Files.notExists(path, LinkOption.NOFOLLOW_LINKS)
                    || settings.find(ManagerKeys.FAIR_FILE).isPresent());
    try {
      InputSource xml =
          new InputSource(
              new ByteArrayInputStream(
                  present.isPresent()
                      ? SiteFiles.xml(present.get())
                      : "<allocations/>".getBytes(UTF_8)));
      present.ifPresent(path -> xml.setSystemId(path.toUri().toString()));
      top = FairElement.parse(present.map(Path::toString).orElse("the settings"), xml);
    } catch (IOException e) {
      throw new SetupException(
          "Cannot read %s: %s".formatted(file.orElseThrow(), Causes.describe(e)), e);
    }
  }

  QueueFile read() {
    List<FairElement> outer = top.all("queue", "pool");
    boolean named = outer.stream().anyMatch(queue -> queue.attribute("name").equals(Queue.ROOT));
    if (named && outer.size() > 1) {
      throw top.refuse("no queue can stand beside root");
    }
    FairElement root = named ? outer.get(0) : top.blank();
    Starvation starvation =
        starvation(
            top,
            new Starvation(Time.NEVER, Time.NEVER, 0.5),
            "defaultMinSharePreemptionTimeout",
            "defaultFairSharePreemptionTimeout",
            "defaultFairSharePreemptionThreshold");
    Queue above =
        new Queue(
            "",
            Map.of(),
            Map.of(),
            false,
            Acl.NOBODY,
            Acl.NOBODY,
            List.of(),
            "",
            QueueLimits.DEFAULT,
            List.of(),
            new QueuePolicy(0, 0, Map.of(), List.of(), starvation, null),
            null);
    Queue tree = queue(root, Queue.ROOT, above, named ? root.all("queue", "pool") : outer);
    Queues queues = new Queues(tree, FairRules.read(settings, top), true, userCaps(), false, true);
    return new QueueFile(queues, top.unused().toList());
  }

  private Queue queue(FairElement own, String path, Queue parent, List<FairElement> below) {
    QueueFile.requireRoom(++count, path, own::refuse);
    Queue bare = bare(own, path, parent, usualMaximum());
    Map<String, Queue> children = new LinkedHashMap<>();
    for (FairElement child : below) {
      String name = child.attribute("name");
      if (!Queue.isName(name) || children.containsKey(name)) {
        throw own.refuse(
            "the queue \"%s\" needs a name of its own, of letters, digits, - and _"
                .formatted(name));
      }
      children.put(name, queue(child, path + "." + name, bare, child.all("queue", "pool")));
    }
    if (below.isEmpty()
        && !path.equals(Queue.ROOT)
        && !own.attribute("type").equalsIgnoreCase("parent")) {
      return bare;
    }
    Queue template =
        bare(
            own.blank(),
            path + ".*",
            bare,
            own.value(Amounts::fairLimit, "maxChildResources").orElseGet(this::usualMaximum));
    return bare.copy(
        path,
        List.copyOf(children.values()),
        new Growth(template, template, QueueFile.MAX_QUEUES, QueueFile.MAX_DEPTH));
  }

  private Queue bare(FairElement own, String path, Queue parent, Share usualMaximum) {
    boolean root = path.equals(Queue.ROOT);
    Function<String, Boolean> isFair = text -> FairElement.choice(text, "fair|drf", "fifo");
    double masterShare =
        own.number("maxAMShare", -1, 1)
            .or(() -> top.number("queueMaxAMShareDefault", -1, 1))
            .orElse(0.5);
    boolean preemptable =
        own.value(text -> FairElement.choice(text, "true", "false"), "allowPreemptionFrom")
            .orElse(true);
    Share share =
        Share.weight(
            own.number("weight", 0, MAX_WEIGHT).orElse(1.0),
            own.value(Amounts::fairAmount, "minResources").orElse(Resources.NONE));
    return new Queue(
        path,
        Map.of("", share),
        Map.of(
            "",
            own.value(Amounts::fairLimit, "maxResources").orElse(root ? Share.ALL : usualMaximum)),
        false,
        own.raw("aclSubmitApps").map(Acl::parse).orElse(root ? Acl.EVERYONE : Acl.NOBODY),
        own.raw("aclAdministerApps").map(Acl::parse).orElse(Acl.NOBODY),
        List.of("*"),
        "",
        new QueueLimits(
            own.value(isFair, "schedulingPolicy", "schedulingMode")
                .or(
                    () ->
                        top.value(
                            isFair, "defaultQueueSchedulingPolicy", "defaultQueueSchedulingMode"))
                .orElse(true),
            -1,
            100,
            masterShare < 0 ? 1 : masterShare,
            preemption && preemptable && parent.limits().preemptable(),
            0,
            0,
            0,
            MAX_APPS,
            own.value(Amounts::fairAmount, "maxContainerAllocation")
                .orElse(parent.limits().maxContainer())),
        List.of(),
        new QueuePolicy(
            0,
            own.count("maxRunningApps")
                .or(() -> top.count("queueMaxAppsDefault"))
                .orElse(Integer.MAX_VALUE),
            Map.of(),
            List.of(),
            starvation(
                own,
                requireNonNull(parent.policy().starvation()),
                "minSharePreemptionTimeout",
                "fairSharePreemptionTimeout",
                "fairSharePreemptionThreshold"),
            null),
        null);
  }

  private Share usualMaximum() {
    return top.value(Amounts::fairLimit, "queueMaxResourcesDefault").orElse(Share.ALL);
  }

  private UserCaps userCaps() {
    Map<String, Integer> byUser = new TreeMap<>();
    top.all("user")
        .forEach(
            user ->
                user.count("maxRunningApps")
                    .ifPresent(most -> byUser.put(user.attribute("name"), most)));
    return new UserCaps(top.count("userMaxAppsDefault").orElse(Integer.MAX_VALUE), byUser);
  }

  private static Starvation starvation(
      FairElement own, Starvation inherited, String least, String share, String threshold) {
    return new Starvation(
        own.count(least).map(seconds -> 1000L * seconds).orElse(inherited.belowLeastMs()),
        own.count(share).map(seconds -> 1000L * seconds).orElse(inherited.belowShareMs()),
        own.number(threshold, 0, 1).orElse(inherited.threshold()));
  }
}
