package dev.bobbin.replay;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Turns a bundle from a bug report into states that a test can hand to an entity's rules. */
public record BundleFixture(History history) {
  /** Takes the name of a test resource. */
  public static BundleFixture load(String resource) throws IOException {
    return new BundleFixture(
        new Bundle(
            resource,
            since ->
                requireNonNull(BundleFixture.class.getResourceAsStream("/" + resource), resource)));
  }

  /** The states of one kind after a step, in the order in which their entities first appear. */
  public <S> List<S> statesAfter(long step, Class<S> type) {
    return Replay.until(history, (next, event) -> next > step).states().values().stream()
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  public List<Step> steps() {
    try (Stream<Step> steps = new Replay(history).steps(history, 0)) {
      return steps.toList();
    }
  }
}
