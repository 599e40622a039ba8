package dev.bobbin.cluster.queues;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.bobbin.model.Caller;
import dev.bobbin.model.Resources;
import dev.bobbin.queue.Mapping;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.queue.UserCaps;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading {@code capacity-scheduler.xml}. */
class CapacityFileTest {
  private static final String PREFIX = "yarn.scheduler.capacity.";

  /** The keys that a Hadoop installation starts with. */
  private static final String INSTALLED =
      """
      maximum-applications=10000
      maximum-am-resource-percent=0.1
      resource-calculator=org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator
      root.queues=default
      root.default.capacity=100
      root.default.user-limit-factor=1
      root.default.maximum-capacity=100
      root.default.state=RUNNING
      root.default.acl_submit_applications=*
      root.default.acl_administer_queue=*
      root.default.acl_application_max_priority=*
      root.default.maximum-application-lifetime=-1
      root.default.default-application-lifetime=-1
      node-locality-delay=40
      rack-locality-additional-delay=-1
      queue-mappings=
      queue-mappings-override.enable=false
      per-node-heartbeat.maximum-offswitch-assignments=1
      application.fail-fast=false
      workflow-priority-mappings=
      workflow-priority-mappings-override.enable=false
      """;

  private static final String TWO = "root.queues=a,b\nroot.a.capacity=30\nroot.b.capacity=70\n";

  @TempDir Path directory;

  @Test
  void withoutAFileThereIsOneFairQueue() {
    assertThat(read()).isEqualTo(new QueueFile(Queues.DEFAULT, List.of()));
  }

  @Test
  void aFreshInstallationsFileLoadsWithItsUnsupportedKeysListed() throws IOException {
    QueueFile file = load(INSTALLED);
    assertThat(queue(file, "default").limits())
        .isEqualTo(
            new QueueLimits(
                false, 1, 100, 0.1, true, 0, 0, 0, 10_000, QueueLimits.DEFAULT.maxContainer()));
    assertThat(file.unsupported())
        .map(key -> key.substring(PREFIX.length()))
        .containsExactly(
            "application.fail-fast",
            "node-locality-delay",
            "per-node-heartbeat.maximum-offswitch-assignments",
            "rack-locality-additional-delay",
            "workflow-priority-mappings-override.enable");
  }

  @Test
  void aFileAsUsersSaveItReadsLikeACleanOne() throws IOException {
    QueueFile clean =
        load(
            TWO
                + "root.a.state=STOPPED\nroot.a.ordering-policy=fair\nroot.b.acl_submit_applications=ann,bob staff\nqueue-mappings=u:ann:a,g:staff:b\nroot.b.maximum-capacity=[memory=2048,vcores=2]");
    String messy =
        xml("root.queues= a , b ,\nroot.a.capacity=30.0 %\nroot.b.capacity= 70 \nroot.a.state=Stopped\nroot.a.ordering-policy=FAIR\nroot.b.acl_submit_applications=~\tann, bob staff~\nqueue-mappings=~ U:ann:a,~ g : staff : b~\nroot.b.maximum-capacity=[ Memory = 2Gi, vCores=2 ]")
            .replace("~", "\n")
            .replace("<name>", "\n<!-- a note -->\n<name>\n  ")
            .replace("\n", "\r\n");
    Files.writeString(file(), "\uFEFF\r\n" + messy);
    assertThat(read()).isEqualTo(clean);
    Files.writeString(file(), messy, StandardCharsets.UTF_16);
    assertThat(read()).isEqualTo(clean);
  }

  @Test
  void sharesArePercentagesWeightsOrAmountsAndCanDifferByLabel() throws IOException {
    QueueFile file =
        load(
            """
        root.queues=a,b,c
        root.a.capacity=[memory=4096,vcores=4,yarn.io/gpu=2]
        root.b.capacity=2.5w
        root.c.capacity=10
        root.c.maximum-capacity=-1
        root.c.accessible-node-labels=fast
        root.c.default-node-label-expression=fast
        root.c.accessible-node-labels.fast.capacity=100
        root.b.accessible-node-labels=\s
        """);
    assertThat(queue(file, "a").capacities())
        .isEqualTo(Map.of("", Share.absolute(new Resources(4096, 4, Map.of("yarn.io/gpu", 2L)))));
    assertThat(queue(file, "b").capacities()).isEqualTo(Map.of("", Share.weight(2.5)));
    assertThat(queue(file, "b").mayUse("fast")).isFalse();
    assertThat(queue(file, "c").capacities())
        .isEqualTo(Map.of("", Share.percent(10), "fast", Share.ALL));
    assertThat(file.unsupported()).isEmpty();
  }

  @Test
  void limitsAreInheritedAndVariablesAndOverridesApply() throws IOException {
    Files.writeString(
        file(),
        xml(
            TWO
                + "root.b.queues=x\nroot.b.x.capacity=100\nroot.b.maximum-application-lifetime=${hour}\nroot.b.disable_preemption=true\nroot.b.maximum-allocation-mb=2048"));
    QueueFile file =
        QueueFile.load(
            Settings.load(
                directory, Map.of("hour", "3600", PREFIX + "root.b.x.user-limit-factor", "3")));
    assertThat(queue(file, "x").limits())
        .extracting(
            QueueLimits::maxLifetimeMs,
            QueueLimits::preemptable,
            QueueLimits::userLimitFactor,
            limits -> limits.maxContainer().memoryMb())
        .containsExactly(3_600_000L, false, 3.0, 2048L);
  }

  @Test
  void aParentThatOrdersItsQueuesLeavesItsLeavesOrderAlone() throws IOException {
    assertThat(
            queue(
                    load(
                        TWO
                            + "root.ordering-policy=fair\nroot.b.ordering-policy=priority-utilization\nroot.b.queues=x\nroot.b.x.capacity=100"),
                    "x")
                .limits()
                .fair())
        .isTrue();
  }

  @Test
  void mappingsChooseByUserAndGroupInOrder() throws IOException {
    String mapped = TWO + "queue-mappings=u:ann:b,g:staff:a,u:eve:%secondary_group,u:%user:%user\n";
    Queues queues = load(mapped).queues();

    assertThat(choose(queues, caller("ann", "staff"), "default")).contains("root.b");
    assertThat(choose(queues, caller("bob", "staff"), "default")).contains("root.a");
    assertThat(choose(queues, caller("b"), "default")).contains("root.b");
    assertThat(choose(queues, caller("eve", "b", "other", "a"), "default")).contains("root.a");
    assertThat(choose(queues, caller("zoe"), "default")).contains("root.default");
    assertThat(choose(queues, caller("ann"), "a")).contains("a");
    assertThat(
            choose(
                load(mapped + "queue-mappings-override.enable=true").queues(), caller("ann"), "a"))
        .contains("root.b");
  }

  @Test
  void jsonRulesPlaceRefuseAndFallBack() throws IOException {
    Queues queues =
        load(TWO
                + """
        root.b.auto-queue-creation-v2.enabled=true
        mapping-rule-format=json
        mapping-rule-json={"rules": [\
        {"type": "user", "matches": "mal", "policy": "reject"},\
        {"type": "user", "matches": "*", "policy": "setDefaultQueue", "value": "root.a"},\
        {"type": "application", "matches": "job", "policy": "user", "parentQueue": "root.b", "create": false},\
        {"type": "group", "matches": "staff", "policy": "primaryGroupUser", "parentQueue": "root.b"},\
        {"type": "user", "matches": "eve", "policy": "user", "fallbackResult": "reject"},\
        {"type": "user", "matches": "*", "policy": "custom", "customPlacement": "%default"}]}""")
            .queues();

    assertThat(choose(queues, caller("mal", "staff"), "default")).isEmpty();
    assertThat(choose(queues, caller("a.b", "staff"), "default")).contains("root.b.staff.a_dot_b");
    assertThat(choose(queues, caller("eve"), "default")).isEmpty();
    assertThat(choose(queues, caller("zoe"), "default")).contains("root.a");
  }

  @Test
  void templatesShapeTheQueuesThatAreMadeOnDemand() throws IOException {
    QueueFile file =
        load(
            TWO
                + """
        root.a.auto-create-child-queue.enabled=true
        root.a.leaf-queue-template.capacity=10
        root.b.auto-queue-creation-v2.enabled=true
        root.b.auto-queue-creation-v2.template.capacity=3w
        root.b.auto-queue-creation-v2.leaf-template.capacity=2w
        root.b.*.auto-queue-creation-v2.template.max-parallel-apps=4""");
    Queues queues = file.queues();

    assertThat(file.unsupported()).isEmpty();
    assertThat(queues.leaf("a.x", 1).orElseThrow().capacities())
        .containsEntry("", Share.percent(10));
    assertThat(queues.leaf("root.a.x.y", 2)).isEmpty();
    assertThat(queues.leaf("root.b.x", 1).orElseThrow().capacities())
        .containsEntry("", Share.weight(2));
    assertThat(queues.lineage("root.b.x.y").subList(2, 4))
        .extracting(queue -> queue.capacities().get(""), queue -> queue.policy().maxRunning())
        .containsExactly(tuple(Share.weight(3), Integer.MAX_VALUE), tuple(Share.weight(1), 4));
    assertThat(queues.leaf("root.b.x.y.z", 3)).isEmpty();
    assertThat(queues.leaf("root.b.no good", 1)).isEmpty();
  }

  @Test
  void eachResourceCanHaveAShareOfItsOwn() throws IOException {
    Queue root =
        load(TWO
                + "root.a.capacity=[memory=50%,vcores=2w]\nroot.b.capacity=[memory=1024,vcores=6w]")
            .queues()
            .root();

    assertThat(Share.divide(Resources.of(8192, 16), Queue.sharesOf(root.children(), "")))
        .containsExactly(Resources.of(4096, 4), Resources.of(1024, 12));
  }

  @Test
  void weightsPrioritiesAndCapsAreRead() throws IOException {
    QueueFile file =
        load(
            TWO
                + """
        root.ordering-policy=priority-utilization
        root.a.priority=3
        root.user-settings.a.b.weight=2
        root.a.acl_application_max_priority=[user=ann, bob max_priority=5 default_priority=2] [group=staff max_priority=1]
        user.max-parallel-apps=4
        user.ann.max-parallel-apps=1""");
    QueuePolicy policy = queue(file, "a").policy();

    assertThat(file.unsupported()).isEmpty();
    assertThat(policy.priority()).isEqualTo(3);
    assertThat(policy.weightOf("a.b")).isEqualTo(2);
    assertThat(policy.usualPriority(caller("bob"))).contains(2);
    assertThat(policy.allows(caller("bob"), 5)).isTrue();
    assertThat(policy.allows(caller("eve", "staff"), 1)).isTrue();
    assertThat(policy.allows(caller("eve", "staff"), 2)).isFalse();
    assertThat(file.queues().userCaps()).isEqualTo(new UserCaps(4, Map.of("ann", 1)));
  }

  @Test
  void onlyAnExplicitDefaultCalculatorSchedulesByMemoryAlone() throws IOException {
    assertThat(load(INSTALLED).queues().memoryOnly()).isTrue();
    assertThat(load(TWO).queues().memoryOnly()).isFalse();
  }

  @Test
  void accessListsAddUpFromTheRootAndALeadingSpaceMeansGroups() throws IOException {
    Queues queues =
        load(TWO
                + "root.acl_submit_applications= \nroot.a.acl_submit_applications= staff\nroot.acl_administer_queue=boss")
            .queues();
    assertThat(queues.maySubmit(caller("ann", "staff"), "root.a")).isTrue();
    assertThat(queues.maySubmit(caller("staff"), "root.a")).isFalse();
    assertThat(queues.maySubmit(caller("ann", "staff"), "root.b")).isFalse();
    assertThat(queues.maySubmit(caller("boss"), "root.b")).isTrue();
    assertThat(queues.mayAdminister(caller("ann", "staff"), "root.a")).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      root.a.capacity=40                      | add up to 110.0%, not 100%
      root.a.capacity=10                      | add up to 80.0%, not 100%
      root.a.capacity=lots                    | root.a.capacity is "lots", but must be a percentage
      root.a.capacity=30,5                    | root.a.capacity is "30,5"
      root.a.capacity=[memory=1.5]            | must be whole amounts
      root.a.capacity=[memory=999999999999Ti] | root.a.capacity is "[memory=999999999999Ti]"
      root.a.capacity=[vcores=4g]             | root.a.capacity is "[vcores=4g]"
      root.a.maximum-capacity=2w              | must be a percentage or an amount
      root.queues=a,a,b                       | must be distinct names
      root.queues=a,b.c                       | must be distinct names
      root.a.state=PAUSED                     | must be STOPPED or RUNNING
      root.a.ordering-policy=random           | must be fifo or fair
      root.a.user-limit-factor=NaN            | must be a number
      maximum-am-resource-percent=101 | must be a number from 0 to 100
          resource-calculator=Own | must be the DefaultResourceCalculator or
          queue-mappings=u:ann:%usr | has an unknown variable
          root.a.acl_application_max_priority=[user=ann] | must be * or like
          mapping-rule-format=yaml | must be json or legacy
      queue-mappings=u:ann:c                  | sends ann to "c", which does not name one leaf queue
      queue-mappings=ann:a                    | must be u:USER:QUEUE or g:GROUP:QUEUE
      root.a.capacity=${yarn.scheduler.capacity.root.a.capacity} | root.a.capacity
      """)
  void aBadValueIsRefusedWithTheFileAndTheCause(String line, String cause) {
    assertThatThrownBy(() -> load(TWO + line))
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll(file().toString(), cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "<configuration/>", "<configuration><property><name>yarn.sch"})
  void aFileThatWasCutShortIsRefused(String content) throws IOException {
    Files.writeString(file(), content);
    assertThatThrownBy(this::read)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(file().toString());
  }

  @Test
  void theNumberOfQueuesIsLimited() throws IOException {
    assertThat(load(siblings(4999)).queues().root().children()).hasSize(4999);
    assertThatThrownBy(() -> load(siblings(5000))).hasMessageContaining("the limit is 5000 queues");
  }

  private static String siblings(int count) {
    List<String> names = IntStream.range(0, count).mapToObj(i -> "q" + i).toList();
    return "root.queues="
        + String.join(",", names)
        + names.stream()
            .map(name -> "\nroot." + name + ".capacity=1w")
            .collect(Collectors.joining());
  }

  private static Optional<String> choose(Queues queues, Caller caller, String asked) {
    return new Mapping(queues, caller, asked, "job").choose();
  }

  private static Caller caller(String user, String... groups) {
    return new Caller(user, List.of(groups), false);
  }

  private static Queue queue(QueueFile file, String name) {
    return file.queues().named(name).get(0);
  }

  private QueueFile load(String lines) throws IOException {
    Files.writeString(file(), xml(lines));
    return read();
  }

  private QueueFile read() {
    return QueueFile.load(Settings.load(directory, Map.of()));
  }

  private Path file() {
    return directory.resolve("capacity-scheduler.xml");
  }

  private static String xml(String lines) {
    return lines
        .lines()
        .map(line -> line.split("=", 2))
        .map(
            pair ->
                "<property><name>%s%s</name><value>%s</value><description>Why.</description></property>\n"
                    .formatted(PREFIX, pair[0], pair[1]))
        .collect(
            Collectors.joining(
                "", "<?xml version=\"1.0\"?>\n<configuration>\n", "</configuration>\n"));
  }
}
