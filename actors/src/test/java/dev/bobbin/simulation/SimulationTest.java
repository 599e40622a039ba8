package dev.bobbin.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Terms;
import dev.bobbin.model.NodeView;
import dev.bobbin.protocol.AttemptCommand.Direct;
import dev.bobbin.protocol.AttemptCommand.Offer;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.NodeCommand.CollectorKnown;
import dev.bobbin.protocol.NodeCommand.StartFailed;
import dev.bobbin.protocol.SchedulerCommand.UpdateNode;
import dev.bobbin.protocol.Stamp;
import dev.bobbin.protocol.Task;
import dev.bobbin.simulation.Scenario.Trouble;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Runs the seeds from {@code simulation.first}, {@code simulation.seeds} of them. See
 * scripts/simulate.
 */
class SimulationTest {
  private static final long FIRST = Long.getLong("simulation.first", 1);
  private static final long SEEDS = Long.getLong("simulation.seeds", 200);

  /** Fewer seeds than this need not meet every kind of event. */
  private static final long ENOUGH_FOR_EVERYTHING = 200;

  @Test
  void withoutFaultsEveryLimitHoldsAndEveryWaitIsJustified() throws IOException {
    Set<String> seen = runSeeds(Trouble.CALM);
    if (SEEDS >= ENOUGH_FOR_EVERYTHING) {
      assertThat(seen)
          .contains(
              "Preempted",
              "QUEUE_MAXIMUM",
              "USER_LIMIT",
              "RESERVED",
              "LOCALITY_WAIT",
              "STRICT_LOCALITY",
              "BLACKLIST",
              "CLUSTER_FULL");
    }
  }

  @Test
  void thePromisesHoldThroughFaultsAndAllWorkEnds() throws IOException {
    Set<String> seen = runSeeds(Trouble.STORM);
    if (SEEDS >= ENOUGH_FOR_EVERYTHING) {
      assertThat(seen)
          .contains(
              "Preempted",
              "HandedOver",
              "AttemptMoved",
              "NodeLeft",
              "StraysStopped",
              "HealthChanged",
              "CollectorDiscarded",
              "TokenExpired",
              "PutAside",
              "Parts",
              "StandIn",
              "Snapshot");
    }
  }

  @Test
  void aBrokenDeadOrGreedyPartCostsOnlyItsOwnWork() throws IOException {
    Set<String> seen = runSeeds(Trouble.BROKEN_PARTS);
    if (SEEDS >= ENOUGH_FOR_EVERYTHING) {
      assertThat(seen).contains("PutAside", "Parts", "StandIn");
    }
  }

  @Test
  void itCatchesABrokenWorkerThatIsNotSetAside() {
    assertCaught(
        Trouble.BROKEN_PARTS,
        command -> command instanceof StartFailed ? null : command,
        "A bad machine was not set aside");
  }

  @Test
  void itCatchesAMasterThatReturnsToTheNodeWhereItFailed() {
    assertCaught(
        Trouble.BROKEN_PARTS,
        command -> {
          if (command instanceof Direct direct && direct.spec() != null) {
            AttemptSpec spec = direct.spec();
            return new Direct(
                new AttemptSpec(
                    spec.user(),
                    spec.masterAsks(),
                    spec.label(),
                    spec.keepContainers(),
                    spec.viewAcl(),
                    spec.modifyAcl(),
                    spec.inherited(),
                    List.of(),
                    null,
                    Terms.NONE),
                direct.placement(),
                direct.moves(),
                direct.notedRevision(),
                direct.fate(),
                direct.reason(),
                0);
          }
          return command instanceof StartFailed ? null : command;
        },
        "A bad machine cost a second retry");
  }

  @Test
  void itCatchesASilentWorkerThatTurnsUsable() {
    assertCaught(
        Trouble.BROKEN_PARTS,
        command -> {
          if (command instanceof UpdateNode update && update.view().silentSince() != 0) {
            NodeView view = update.view();
            return new UpdateNode(
                new NodeView(
                    view.version(),
                    view.info(),
                    view.phase(),
                    true,
                    view.health(),
                    view.changedAt(),
                    view.registeredAt(),
                    view.drainDeadline(),
                    0,
                    view.setAside(),
                    view.onTrial(),
                    false));
          }
          return command;
        },
        "A silent worker was granted a container");
  }

  @Test
  void itCatchesASchedulerThatWaitsForOneAttempt() {
    assertCaught(
        Trouble.BROKEN_PARTS,
        command -> command instanceof Task.CallStandIn ? null : command,
        "An attempt that does not report holds up others");
  }

  @Test
  void aSeedReplaysExactly() {
    Scenario first = new Scenario(FIRST, Trouble.STORM);
    Scenario second = new Scenario(FIRST, Trouble.STORM);
    first.run();
    second.run();
    assertThat(second.promises.trace()).isNotEmpty().isEqualTo(first.promises.trace());
  }

  @Test
  void itCatchesTheRemovalOfTheEpochCheck() {
    assertCaught(
        Trouble.STORM,
        command ->
            command instanceof Offer offer
                ? new Offer(Long.MAX_VALUE, offer.number(), offer.grants())
                : command,
        "Promise 2: a deposed scheduler granted");
  }

  @Test
  void itCatchesTheRemovalOfTheCollectorStampComparison() {
    AtomicLong arrival = new AtomicLong();
    assertCaught(
        Trouble.STORM,
        command ->
            command instanceof CollectorKnown known && known.data() != null
                ? new CollectorKnown(
                    known.app(),
                    known.data().stamped(new Stamp(Long.MAX_VALUE, arrival.incrementAndGet())),
                    known.answered())
                : command,
        "Promise 6: collector data stepped back");
  }

  private static void assertCaught(Trouble kind, UnaryOperator<Command> mutation, String promise) {
    assertThat(
            LongStream.rangeClosed(1, 300)
                .anyMatch(
                    seed -> {
                      Scenario scenario = new Scenario(seed, kind);
                      scenario.mutate(mutation);
                      try {
                        scenario.run();
                        return false;
                      } catch (AssertionError broken) {
                        return broken.getMessage().startsWith(promise);
                      }
                    }))
        .as("some seed reports \"%s\"", promise)
        .isTrue();
  }

  private static Set<String> runSeeds(Trouble kind) throws IOException {
    Set<String> seen = new TreeSet<>();
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      Scenario scenario = new Scenario(seed, kind);
      try {
        scenario.run();
      } catch (AssertionError | RuntimeException failure) {
        Path trace =
            Path.of(
                "target",
                "simulation-%d%s.log"
                    .formatted(
                        seed,
                        kind == Trouble.STORM ? "" : "-" + kind.name().toLowerCase(Locale.ROOT)));
        Files.write(trace, scenario.promises.trace());
        throw new AssertionError(
            "Seed %d: %s%nIts trace is in %s. Replay it with: scripts/simulate 1 %d"
                .formatted(seed, failure, trace.toAbsolutePath(), seed),
            failure);
      }
      seen.addAll(scenario.promises.seen);
      if (scenario.world.snapshots.loads > 0) {
        seen.add("Snapshot");
      }
    }
    return seen;
  }
}
