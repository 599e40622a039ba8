package dev.bobbin.cli.text;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows of users' text in aligned columns. */
public final class Table {
  /** One long cell must not push every row's other cells off the screen. */
  private static final int MAX_PADDED_WIDTH = 48;

  private final List<List<String>> rows = new ArrayList<>();

  public void row(String... cells) {
    rows.add(Arrays.stream(cells).map(Printable::line).toList());
  }

  public String format() {
    int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
    for (List<String> row : rows) {
      for (int i = 0; i < row.size(); i++) {
        widths[i] = Math.max(widths[i], Math.min(row.get(i).length(), MAX_PADDED_WIDTH));
      }
    }
    StringBuilder text = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < row.size(); i++) {
        line.append(com.google.common.base.Strings.padEnd(row.get(i), widths[i], ' ')).append("  ");
      }
      text.append(line.toString().stripTrailing()).append('\n');
    }
    return text.toString();
  }
}
