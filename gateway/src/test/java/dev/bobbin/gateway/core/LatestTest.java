package dev.bobbin.gateway.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LatestTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final AtomicInteger fetches = new AtomicInteger();

  @Test
  void anAnswerServesForItsLifeOrUntilItIsForgotten() throws Exception {
    Latest<Integer> lasting = new Latest<>(unused -> 3_600_000);
    assertThat(List.of(get(lasting), get(lasting))).containsExactly(1, 1);
    lasting.forget();
    assertThat(get(lasting)).isEqualTo(2);
  }

  @Test
  void oneWithoutALifeIsFetchedForEachLaterCaller() throws Exception {
    Latest<Integer> fresh = new Latest<>(unused -> 0);
    assertThat(List.of(get(fresh), get(fresh))).containsExactly(1, 2);
  }

  @Test
  void aFailureIsNotKept() throws Exception {
    Latest<Integer> lasting = new Latest<>(unused -> 3_600_000);
    assertThatThrownBy(
            () ->
                lasting.get(
                    PATIENCE,
                    left -> {
                      throw new IOException("away");
                    }))
        .hasMessage("away");
    assertThat(get(lasting)).isOne();
  }

  private int get(Latest<Integer> latest) throws Exception {
    return latest.get(PATIENCE, left -> fetches.incrementAndGet());
  }
}
