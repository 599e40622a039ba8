package dev.bobbin.cluster.queues;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class QueueEditTest {
  private static final String ROOT = "yarn.scheduler.capacity.root.";
  private static final Map<String, String> BEFORE =
      Map.of(
          ROOT + "queues",
          "a, ab",
          ROOT + "a.capacity",
          "50",
          ROOT + "ab.capacity",
          "50",
          ROOT + "ab.ordering-policy",
          "fair");

  @Test
  void queuesAreRemovedAddedAndUpdatedInThatOrder() {
    QueueEdit edit =
        new QueueEdit(
            List.of("root.a"),
            Map.of("root.ab.x", Map.of("capacity", "100")),
            Map.of("root.ab", Map.of("capacity", "100"), "root.ab.x", Map.of("state", "")),
            Map.of("other", " "));
    assertThat(edit.appliedTo(BEFORE))
        .isEqualTo(
            Map.of(
                ROOT + "queues",
                "ab",
                ROOT + "ab.queues",
                "x",
                ROOT + "ab.capacity",
                "100",
                ROOT + "ab.x.capacity",
                "100",
                "other",
                " "));
  }

  @Test
  void aQueueThatIsMissingOrTakenIsNamed() {
    assertRefused(List.of("root.b"), Map.of(), Map.of(), "queue root.b does not exist");
    assertRefused(List.of("root"), Map.of(), Map.of(), "\"root\" is not the path");
    assertRefused(List.of(), Map.of("root.a", Map.of()), Map.of(), "queue root.a exists already");
    assertRefused(List.of(), Map.of("root.b.c", Map.of()), Map.of(), "queue root.b does not exist");
    assertRefused(List.of(), Map.of(), Map.of("root.b", Map.of()), "queue root.b does not exist");
  }

  @Test
  void preemptionWithinQueuesIsInheritedAndCanBeTurnedOff() {
    Map<String, String> keys = new HashMap<>(BEFORE);
    keys.put(ROOT + "a.intra-queue-preemption.disable_preemption", "true");
    Settings on =
        Settings.load(
            null,
            Map.of(
                ManagerKeys.RIVALRY.key(),
                "true",
                ManagerKeys.RIVALRY_ORDER.key(),
                "PRIORITY_FIRST"));
    assertThat(QueueFile.of(on, keys).queues().root().children())
        .map(queue -> queue.policy().rivalry())
        .containsExactly(null, new QueuePolicy.Rivalry(true, 0.5));
    assertThat(QueueFile.of(Settings.load(null, Map.of()), keys).queues().root().children())
        .map(queue -> queue.policy().rivalry())
        .containsOnlyNulls();
  }

  private static void assertRefused(
      List<String> removed,
      Map<String, Map<String, String>> added,
      Map<String, Map<String, String>> updated,
      String cause) {
    assertThatThrownBy(() -> new QueueEdit(removed, added, updated, Map.of()).appliedTo(BEFORE))
        .hasMessageContaining(cause);
  }
}
