package dev.bobbin.cli;

import dev.bobbin.cli.client.LocalCluster;
import dev.bobbin.cluster.Databases;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseCopy;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "db", description = "Work on the database.", subcommands = DbCommand.Copy.class)
final class DbCommand {
  @Command(
      name = "copy",
      description = "Copy a data directory's SQLite history into an empty PostgreSQL database.")
  static final class Copy implements Callable<Integer> {
    @Option(
        names = {"--db", "--to"},
        required = true,
        paramLabel = "URL",
        description = "jdbc:postgresql://HOST/NAME?user=USER. The password may be in $PGPASSWORD.")
    private String url = "";

    @Mixin private DataOption data = new DataOption();

    @Override
    public Integer call() throws IOException {
      Path file = Databases.sqliteFile(data.get());
      if (!Files.exists(file)) {
        throw new SetupException(
            "There is no history to copy: %s does not exist. Check --data.".formatted(file));
      }
      if (LocalCluster.isRunning(data.get())) {
        throw new SetupException(
            "A manager is running on %s. Stop it first, or the copy would miss what it writes."
                .formatted(data.get().root()));
      }
      try (Database from = Database.sqlite(file);
          Database to = Database.postgresql(url.strip(), System.getenv("PGPASSWORD"))) {
        Map<String, Long> rows = DatabaseCopy.copy(from, to);
        System.out.printf(
            "Copied %d applications and %d events to %s.%n",
            rows.get("applications"), rows.get("event_journal"), to.name());
      }
      return 0;
    }
  }
}
