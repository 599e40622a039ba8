package dev.bobbin.cli.text;

/** Quoting for the shell. */
public final class Shell {
  private Shell() {}

  /** The text as one word. */
  public static String word(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }

  /**
   * The text as a command or a variable's value in a launch context. YARN first replaces its own
   * markers, which are made of braces and angle brackets, and then puts the rest in double quotes
   * without escaping. An empty pair of quotes breaks up a marker and adds nothing.
   */
  public static String forLaunchContext(String text) {
    return text.replaceAll("[\\\\\"$`]", "\\\\$0").replaceAll("[{}](?=[{}])|<(?=[A-Z])", "$0\"\"");
  }
}
