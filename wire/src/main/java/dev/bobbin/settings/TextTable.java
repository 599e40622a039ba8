package dev.bobbin.settings;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads a text file of words in lines, such as a list of hosts. {@code #} starts a comment. */
public final class TextTable {
  private TextTable() {}

  public static List<List<String>> read(Path file) {
    try {
      return Files.readString(file)
          .replace("\uFEFF", "")
          .lines()
          .map(line -> line.replaceFirst("#.*", "").strip())
          .filter(line -> !line.isEmpty())
          .map(line -> List.of(line.split("\\h+")))
          .toList();
    } catch (IOException e) {
      throw new SetupException(
          "Cannot read %s as UTF-8 text: %s".formatted(file, Causes.describe(e)), e);
    }
  }
}
