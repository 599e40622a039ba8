package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.gateway.api.ClusterReplies.QueueList;
import dev.bobbin.gateway.api.ClusterReplies.QueueRow;
import dev.bobbin.gateway.api.ClusterReplies.QueuesReloaded;
import dev.bobbin.gateway.service.admin.Admin;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Words;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "queues", description = "Show the queue tree and its use, or reload it.")
final class QueuesCommand implements Callable<Integer> {
  private static final String QUEUES = "/api/v1/queues";

  enum Action {
    RELOAD
  }

  @Parameters(
      paramLabel = "reload",
      arity = "0..1",
      description = "Apply the manager's queue file first.")
  private @Nullable Action action;

  @Option(names = "--dry-run", description = "With reload, only show what would change.")
  private boolean dryRun;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (dryRun && action == null) {
      throw new SetupException("--dry-run goes with reload.");
    }
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      if (dryRun) {
        Admin.Preview preview = connection.api("GET", QUEUES + "/reload", Admin.Preview.class);
        noteUnsupported(screen, preview.unsupported());
        List<String> changes =
            preview.changes().isEmpty() ? List.of("Changes nothing.") : preview.changes();
        System.out.print(
            json ? Json.format(preview) : Printable.lines(String.join("\n", changes)) + "\n");
        return 0;
      }
      if (action == Action.RELOAD) {
        noteUnsupported(
            screen, connection.api("POST", QUEUES + "/reload", QueuesReloaded.class).unsupported());
      }
      System.out.print(
          json
              ? Json.format(connection.api("GET", QUEUES).path("queues"))
              : table(connection.api("GET", QUEUES, QueueList.class)));
    }
    return 0;
  }

  private static void noteUnsupported(Screen screen, List<String> keys) {
    keys.forEach(key -> screen.note("This setting has no effect in Bobbin: " + key));
  }

  private static String table(QueueList list) {
    Table table = new Table();
    table.row("QUEUE", "STATE", "APPS", "USED", "GUARANTEED", "MAXIMUM", "PENDING");
    for (QueueRow queue : list.queues()) {
      String path = queue.path();
      String label = queue.label();
      String name =
          "  ".repeat((int) path.chars().filter(c -> c == '.').count())
              + path.substring(path.lastIndexOf('.') + 1);
      table.row(
          label.isEmpty() ? name : name + " [" + label + "]",
          queue.state(),
          String.valueOf(queue.apps()),
          amount(queue.used()),
          amount(queue.guaranteed()),
          amount(queue.maximum()),
          amount(queue.pending()));
    }
    return table.format();
  }

  private static String amount(Map<String, Long> resources) {
    Map<String, Long> others = new LinkedHashMap<>(resources);
    long memoryMb = requireNonNull(others.remove(Resources.MEMORY));
    StringJoiner parts = new StringJoiner(", ").add(Words.memory(memoryMb));
    // A limit has none where they do not count.
    others.values().removeIf(amount -> amount == 0);
    Optional.ofNullable(others.remove(Resources.VCORES))
        .ifPresent(vcores -> parts.add(vcores + " vcores"));
    others.forEach((name, amount) -> parts.add(amount + " " + name));
    return memoryMb == 0 ? "-" : parts.toString();
  }
}
