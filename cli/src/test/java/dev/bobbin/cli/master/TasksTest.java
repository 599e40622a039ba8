package dev.bobbin.cli.master;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.wire.StartFault;
import dev.bobbin.wire.TaskNotes.Earlier;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TasksTest {
  private final List<String> notes = new ArrayList<>();
  private long now;

  @Test
  void eachTaskGetsOneContainer() {
    Tasks tasks = tasks(2, 0);
    assertThat(assign(tasks, "a")).hasValue(0);
    assertThat(assign(tasks, "b")).hasValue(1);
    assertThat(assign(tasks, "surplus")).isEmpty();
    tasks.ended("surplus", ContainerExitStatus.ABORTED, "");
    tasks.ended("a", 0, "");
    tasks.ended("a", 0, "");
    assertThat(tasks.progress()).isEqualTo(0.5f);
    tasks.ended("b", 0, "");
    assertThat(tasks.allSucceeded()).isTrue();
    assertThat(notes).isEmpty();
  }

  @Test
  void aFailedTaskRunsAgainUntilItsRetriesAreUsed() {
    Tasks tasks = tasks(1, 1);
    assign(tasks, "a");
    tasks.ended("a", 3, "");
    now += 1000;
    assertThat(assign(tasks, "b")).hasValue(0);
    tasks.ended("b", ContainerExitStatus.KILLED_EXCEEDED_PMEM, "2 GB of\n1 GB used");
    assertThat(tasks.allEnded()).isTrue();
    assertThat(notes)
        .containsExactly(
            "Task 0 (a) exited with code 3. Retry 1 of 1 in 1 s.",
            "Task 0 (b) failed: 2 GB of 1 GB used.");
    assertThat(tasks.summary()).isEqualTo("1 of 1 task failed.\n" + notes.get(1));
  }

  @ParameterizedTest
  @ValueSource(ints = {ContainerExitStatus.PREEMPTED, ContainerExitStatus.ABORTED})
  void aContainerThatTheClusterTookUsesNoRetry(int exitStatus) {
    Tasks tasks = tasks(1, 0);
    for (int i = 0; i < 10; i++) {
      assertThat(assign(tasks, "c" + i)).hasValue(0);
      tasks.ended("c" + i, exitStatus, "");
    }
    assertThat(tasks.wanted()).isOne();
  }

  @Test
  void aLaunchThatIsAlwaysRefusedFailsTheTask() {
    Tasks tasks = tasks(1, 0);
    for (int i = 0; i < Tries.MAX_FAILED_LAUNCHES; i++) {
      assertThat(assign(tasks, "c" + i)).hasValue(0);
      tasks.launchFailed("c" + i, "disk full");
      tasks.ended("c" + i, ContainerExitStatus.ABORTED, "released");
    }
    assertThat(tasks.summary()).contains("could not start: disk full.");
  }

  @Test
  void tasksThatCanGetNoContainerFailWithTheReason() {
    Tasks tasks = tasks(3, 5);
    tasks.abandon("too large");
    assertThat(tasks.allEnded()).isTrue();
    assertThat(tasks.summary())
        .isEqualTo("3 of 3 tasks failed.\nNo container can be had: too large.");
  }

  @Test
  void aLaunchThatOnlySeemedToFailIsNotRepeated() {
    Tasks tasks = tasks(1, 0);
    assign(tasks, "a");
    tasks.launchFailed("a", "connection reset");
    tasks.ended("a", 0, "");
    assertThat(tasks.allSucceeded()).isTrue();
  }

  @Test
  void aStartThatAMachineFailsUsesNoRetryButIsNotTriedForEver() {
    Tasks tasks = tasks(1, 0);
    for (int i = 0; i < Tries.MAX_LOSSES; i++) {
      assertThat(assign(tasks, "c" + i)).hasValue(0);
      tasks.ended("c" + i, ContainerExitStatus.INVALID, StartFault.MACHINE.diagnostics("No JDK."));
    }
    assertThat(tasks.summary())
        .contains("could not start: This worker cannot start containers. No JDK.");
  }

  @Test
  void lostContainersAreBoundedAndPreemptedOnesAreNot() {
    Tasks tasks = tasks(1, 0);
    for (int i = 0; i < 3 * Tries.MAX_LOSSES; i++) {
      assertThat(assign(tasks, "c" + i)).hasValue(0);
      tasks.ended(
          "c" + i,
          i < 2 * Tries.MAX_LOSSES ? ContainerExitStatus.PREEMPTED : ContainerExitStatus.ABORTED,
          "");
    }
    assertThat(tasks.summary()).endsWith("It has lost 20.");
  }

  @Test
  void aServiceStartsAgainAfterAnyEndEverMoreSlowlyUntilItHasLasted() {
    Tasks tasks = tasks(1, Tries.WITHOUT_END);
    List<Long> pauses = new ArrayList<>();
    for (long ranMs : new long[] {0, 0, 0, 0, 0, 0, 0, 0, 61_000}) {
      assign(tasks, "c");
      now += ranMs;
      tasks.ended("c", pauses.size() % 2, "");
      long ended = now;
      while (tasks.wanted() == 0) {
        now += 1000;
      }
      pauses.add((now - ended) / 1000);
    }
    assertThat(pauses).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 60L, 60L, 1L);
    assertThat(tasks.allEnded()).isFalse();
  }

  @Test
  void aLaterMasterRunsOnlyWhatIsNeitherDoneNorRunning() {
    Tasks tasks = tasks(6, 1);
    tasks.resume(
        List.of(
            new Earlier(0, 1, 0, true, ""),
            new Earlier(1, 1, 0, false, "kept"),
            new Earlier(2, 1, 0, false, "stopping"),
            new Earlier(3, 1, 1, false, ""),
            new Earlier(4, 2, 2, false, "")),
        Set.of("kept"));

    assertThat(tasks.assign(List.of("a", "b", "c", "d")).values())
        .containsExactlyInAnyOrder(2, 3, 5);
    List.of("kept", "a", "b", "c").forEach(container -> tasks.ended(container, 0, ""));
    assertThat(tasks.allEnded()).isTrue();
    assertThat(tasks.summary())
        .isEqualTo("1 of 6 tasks failed.\nTask 4 failed under an earlier master.");
  }

  private Tasks tasks(int count, int retries) {
    return new Tasks(IntStream.range(0, count).boxed().toList(), retries, notes::add, () -> now);
  }

  private static OptionalInt assign(Tasks tasks, String container) {
    return tasks.wanted() == 0
        ? OptionalInt.empty()
        : OptionalInt.of(tasks.assign(List.of(container)).get(container));
  }
}
