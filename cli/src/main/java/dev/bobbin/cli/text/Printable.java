package dev.bobbin.cli.text;

import java.util.regex.Pattern;

/** Makes users' text safe for a terminal, by spelling out what would control or reorder it. */
public final class Printable {
  private static final String UNSAFE = "\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069";
  private static final Pattern IN_A_LINE = Pattern.compile("[" + UNSAFE + "]");
  private static final Pattern IN_LINES = Pattern.compile("[" + UNSAFE + "&&[^\\n\\t]]");

  private Printable() {}

  public static String line(String text) {
    return escape(IN_A_LINE, text);
  }

  /** Keeps line feeds and tabs. */
  public static String lines(String text) {
    return escape(IN_LINES, text);
  }

  private static String escape(Pattern unsafe, String text) {
    return unsafe
        .matcher(text)
        .replaceAll(match -> "\\\\u%04x".formatted((int) match.group().charAt(0)));
  }
}
