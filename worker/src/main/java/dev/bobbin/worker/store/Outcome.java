package dev.bobbin.worker.store;

/** How a container ended. */
public record Outcome(int exitCode, String diagnostics) {
  private static final int MAX_DIAGNOSTICS_CHARS = 16 << 10;

  public Outcome {
    diagnostics =
        org.apache.commons.lang3.StringUtils.abbreviateMiddle(
            diagnostics, "\n...\n", MAX_DIAGNOSTICS_CHARS);
  }
}
