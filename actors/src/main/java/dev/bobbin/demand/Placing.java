package dev.bobbin.demand;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The tags of a request's containers, and the condition on their nodes. */
public record Placing(List<String> tags, @Nullable Constraint constraint) {
  public static final Placing NONE = new Placing(List.of(), null);

  /** Containers with this tag go to as few nodes as they can. */
  public static final String PACK_TAG = "bobbin.pack";

  /** For one attempt, among its unmet requests and live containers. */
  public static final int MAX_KEYS = 1000;
}
