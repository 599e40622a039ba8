package dev.bobbin.commands;

import dev.bobbin.cli.text.Shell;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;

/** A file that tasks wait for, so that a test decides when they end. */
final class Gate {
  private final Path file;

  Gate(Cluster cluster) {
    file = cluster.root().resolve("gate-" + UUID.randomUUID());
  }

  /** Shell code that prints "waiting PID" and returns when the gate opens. */
  String script() {
    return "echo waiting $$; until [ -e %s ]; do sleep 0.05; done; "
        .formatted(Shell.word(file.toString()));
  }

  void open() throws IOException {
    Files.createFile(file);
  }

  /** Waits until this many tasks of a {@code bobbin run} are at the gate, and returns them. */
  static List<ProcessHandle> awaitTasks(Child run, int count) {
    Pattern waiting = Pattern.compile("waiting (\\d+)\n");
    run.awaitOutput(count + " tasks", () -> waiting.matcher(run.out()).results().count() >= count);
    return waiting
        .matcher(run.out())
        .results()
        .flatMap(match -> ProcessHandle.of(Long.parseLong(match.group(1))).stream())
        .toList();
  }
}
