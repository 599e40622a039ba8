package dev.bobbin.protocol;

import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * The timeline flow that an application belongs to. Its tags can say; otherwise it is a run of its
 * own name.
 */
public record Flow(String name, String version, long run) {
  public static final String NAME_TAG = "TIMELINE_FLOW_NAME_TAG";
  public static final String VERSION_TAG = "TIMELINE_FLOW_VERSION_TAG";
  public static final String RUN_TAG = "TIMELINE_FLOW_RUN_ID_TAG";
  private static final int MAX_NAME_LENGTH = 256;
  private static final Pattern SPECIAL =
      Pattern.compile("[\"$`\\\\\\p{Cntrl}]|\\{\\{|}}|<(?=[A-Z_]+>)");

  public static Flow of(AppView app) {
    String appName = app.submission().name();
    String name =
        tag(app, NAME_TAG)
            .orElse(
                appName.equals("N/A")
                    ? "flow_" + app.id().cluster() + "_" + app.id().number()
                    : appName);
    // These reach a shell in the master's environment, which YARN does not quote.
    UnaryOperator<String> plain =
        text ->
            SPECIAL
                .matcher(text.substring(0, Math.min(text.length(), MAX_NAME_LENGTH)))
                .replaceAll("_");
    return new Flow(
        plain.apply(name),
        plain.apply(tag(app, VERSION_TAG).orElse("1")),
        tag(app, RUN_TAG)
            .filter(run -> run.matches("\\d{1,18}"))
            .map(Long::valueOf)
            .orElse(app.submittedAt()));
  }

  private static Optional<String> tag(AppView app, String prefix) {
    int length = prefix.length() + 1;
    return app.submission().tags().stream()
        .filter(tag -> tag.length() > length && tag.regionMatches(true, 0, prefix + ":", 0, length))
        .map(tag -> tag.substring(length))
        .findFirst();
  }
}
