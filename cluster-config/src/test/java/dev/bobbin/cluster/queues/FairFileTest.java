package dev.bobbin.cluster.queues;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.model.Acl;
import dev.bobbin.model.Caller;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.queue.Mapping;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reading {@code fair-scheduler.xml}. */
class FairFileTest {
  private static final Resources CLUSTER = Resources.of(102_400, 100);
  private static final String TREE =
      """
      <queueMaxAppsDefault>7</queueMaxAppsDefault>
      <defaultFairSharePreemptionTimeout>120</defaultFairSharePreemptionTimeout>
      <user name="ann"><maxRunningApps>2</maxRunningApps></user>
      <queue name="small">
        <minResources>51200 mb, 5 vcores</minResources>
        <schedulingPolicy>fifo</schedulingPolicy>
        <allowPreemptionFrom>false</allowPreemptionFrom>
        <colour>red</colour>
      </queue>
      <queue name="teams" type="parent">
        <weight>3</weight>
        <maxResources>50% memory, 30% cpu</maxResources>
        <maxChildResources>memory-mb=2048, vcores=10%</maxChildResources>
        <aclSubmitApps> staff</aclSubmitApps>
      </queue>
      """;

  @TempDir Path directory;

  @Test
  void sharesLimitsAndPoliciesMapOntoTheOneModel() throws IOException {
    QueueFile file = load(TREE);
    Queues queues = file.queues();
    Queue small = queues.named("small").get(0);
    Queue made = queues.leaf("root.teams.x", 1).orElseThrow();

    assertThat(Share.divide(CLUSTER, Queue.sharesOf(queues.root().children(), "")))
        .containsExactly(Resources.of(51_200, 25), Resources.of(51_200, 75));
    assertThat(limitOf(queues.named("teams").get(0))).isEqualTo(Resources.of(51_200, 30));
    assertThat(limitOf(made)).isEqualTo(Resources.of(2048, 10));
    assertThat(List.of(small.limits().fair(), small.limits().preemptable())).containsOnly(false);
    assertThat(List.of(made.limits().fair(), made.limits().preemptable())).containsOnly(true);
    assertThat(made.policy().maxRunning()).isEqualTo(7);
    assertThat(made.policy().starvation())
        .isEqualTo(new QueuePolicy.Starvation(Time.NEVER, 120_000, 0.5));
    assertThat(queues.named("teams").get(0).submitAcl())
        .isEqualTo(new Acl(List.of(), List.of("staff")));
    assertThat(queues.userCaps().of("ann")).isEqualTo(2);
    assertThat(file.unsupported()).containsExactly("<colour> (in queue small)");
  }

  @Test
  void aFileAsUsersSaveItReadsLikeACleanOne() throws IOException {
    QueueFile clean = load(TREE);
    String messy =
        xml(TREE.replace("fifo", "\n FIFO\n").replace("51200 mb, 5 vcores", " 5 vCores,51200MB "))
            .replace("\n", "\r\n");

    Files.writeString(file(), "\uFEFF\r\n" + messy);
    assertThat(read()).isEqualTo(clean);
  }

  @Test
  void withoutAFileEachUserGetsAQueue() {
    assertThat(
            new Mapping(read().queues(), new Caller("ann", List.of(), false), "default", "job")
                .choose())
        .contains("root.ann");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          <queue name="a"><weight>much</weight></queue> | <weight> is "much", but must be a number
          <queue name="a"><minResources>1 gb</minResources></queue> | must be like "4096 mb, 4 vcores"
          <queue name="a"><schedulingPolicy>own</schedulingPolicy></queue> | must be fair or drf or fifo (in queue a)
          <queue name="a.b"/> | needs a name of its own
          <queue name="a"/><queue name="a"/> | needs a name of its own
          <queue name="root"/><queue name="a"/> | no queue can stand beside root
          <queuePlacementPolicy><rule name="own"/></queuePlacementPolicy> | no such placement rule (in rule own)
          <queue name="a"> | is not valid XML
          """)
  void aBadValueIsRefusedWithTheFileAndTheCause(String body, String cause) {
    assertThatThrownBy(() -> load(body))
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll(file().toString(), cause);
  }

  private static Resources limitOf(Queue queue) {
    return queue.maximums().get("").limitWithin(CLUSTER, CLUSTER);
  }

  private QueueFile load(String body) throws IOException {
    Files.writeString(file(), xml(body));
    return read();
  }

  private QueueFile read() {
    return QueueFile.load(
        Settings.load(
            directory,
            Map.of(
                ManagerKeys.SCHEDULER.key(),
                "a.FairScheduler",
                ManagerKeys.FAIR_PREEMPTION.key(),
                "true")));
  }

  private Path file() {
    return directory.resolve("fair-scheduler.xml");
  }

  private static String xml(String body) {
    return "<?xml version=\"1.0\"?>\n<allocations>\n" + body + "</allocations>\n";
  }
}
