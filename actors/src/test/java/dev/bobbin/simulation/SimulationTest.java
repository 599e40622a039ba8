package dev.bobbin.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.attempt.AttemptCommand.Offer;
import dev.bobbin.collector.Stamp;
import dev.bobbin.entity.Command;
import dev.bobbin.node.NodeCommand.CollectorKnown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
    Set<String> seen = runSeeds(false);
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
    Set<String> seen = runSeeds(true);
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
              "TokenExpired");
    }
  }

  @Test
  void aSeedReplaysExactly() {
    Scenario first = new Scenario(FIRST, true);
    Scenario second = new Scenario(FIRST, true);
    first.run();
    second.run();
    assertThat(second.world.trace()).isNotEmpty().isEqualTo(first.world.trace());
  }

  @Test
  void itCatchesTheRemovalOfTheEpochCheck() {
    assertCaught(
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
        command ->
            command instanceof CollectorKnown known && known.data() != null
                ? new CollectorKnown(
                    known.app(),
                    known.data().stamped(new Stamp(Long.MAX_VALUE, arrival.incrementAndGet())),
                    known.answered())
                : command,
        "Promise 6: collector data stepped back");
  }

  private static void assertCaught(UnaryOperator<Command> mutation, String promise) {
    assertThat(
            LongStream.rangeClosed(1, 300)
                .anyMatch(
                    seed -> {
                      Scenario scenario = new Scenario(seed, true);
                      scenario.world.mutation = mutation;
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

  private static Set<String> runSeeds(boolean faulty) throws IOException {
    Set<String> seen = new TreeSet<>();
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      Scenario scenario = new Scenario(seed, faulty);
      try {
        scenario.run();
      } catch (AssertionError | RuntimeException failure) {
        Path trace =
            Path.of("target", "simulation-%d%s.log".formatted(seed, faulty ? "" : "-calm"));
        Files.write(trace, scenario.world.trace());
        throw new AssertionError(
            "Seed %d: %s%nIts trace is in %s. Replay it with: scripts/simulate 1 %d"
                .formatted(seed, failure, trace.toAbsolutePath(), seed),
            failure);
      }
      seen.addAll(scenario.promises.seen);
    }
    return seen;
  }
}
