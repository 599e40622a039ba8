package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A text in two files, "first" and "last", and how often each word is in it. */
public final class Words {
  private static final int LINES_PER_FILE = 2000;

  private final Map<String, Integer> counts = new TreeMap<>();
  private final Path directory;

  public Words(Path parent) throws IOException {
    directory = Files.createDirectory(parent.resolve("words"));
    Random random = new Random(1);
    for (String file : List.of("first", "last")) {
      List<String> lines = new ArrayList<>();
      for (int i = 0; i < LINES_PER_FILE; i++) {
        List<String> words = random.ints(8, 0, 500).mapToObj(n -> "wörd" + n).toList();
        words.forEach(word -> counts.merge(word, 1, Integer::sum));
        lines.add(String.join(" ", words));
      }
      Files.write(directory.resolve(file), lines);
    }
  }

  public Path directory() {
    return directory;
  }

  /** The output must be this many files, none empty, which together count every word once. */
  public void assertCountedIn(Path output, int parts) throws IOException {
    assertThat(output.resolve("_SUCCESS")).exists();
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(output)) {
      List<Path> found =
          files.filter(file -> file.getFileName().toString().startsWith("part-")).toList();
      assertThat(found).hasSize(parts).allSatisfy(file -> assertThat(file).isNotEmptyFile());
      for (Path file : found) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    assertThat(lines.stream().sorted())
        .containsExactlyElementsOf(
            counts.entrySet().stream()
                .map(count -> count.getKey() + "\t" + count.getValue())
                .sorted()
                .toList());
  }
}
