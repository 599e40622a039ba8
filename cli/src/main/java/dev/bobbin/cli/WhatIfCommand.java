package dev.bobbin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.ForecastText;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Units;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.whatif.Forecast;
import dev.bobbin.whatif.Question;
import dev.bobbin.whatif.WhatIfProcess;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "whatif",
    description =
        "Run the recorded work again on a changed cluster, in virtual time. Default: the last day.")
final class WhatIfCommand implements Callable<Integer> {
  private static final long USUAL_MS = Duration.ofDays(1).toMillis();

  @Mixin private PeriodOptions period = new PeriodOptions();

  @Option(
      names = "--queues",
      paramLabel = "FILE",
      description = "A capacity-scheduler.xml or a fair-scheduler.xml.")
  private @Nullable Path queues;

  @Option(
      names = "--share",
      paramLabel = "QUEUE=PERCENT",
      description = "Another guarantee. Its siblings divide the rest.")
  private Map<String, Double> shares = new TreeMap<>();

  @Option(names = "--nodes", paramLabel = "N|+N|-N|+N%", description = "Another number of nodes.")
  private String nodes = "";

  @Option(names = "--right-size", description = "Ask for the memory that containers needed.")
  private boolean rightSize;

  @Option(
      names = "--app",
      paramLabel = "APP",
      description = "Answer for this application, among the work of its time.")
  private @Nullable ApplicationId app;

  @Option(
      names = "--fewest-nodes",
      description = "Find the smallest cluster that keeps to --max-wait.")
  private boolean fewest;

  @Option(
      names = "--max-wait",
      paramLabel = "TIME",
      description = "For the 95th percentile, such as 5m.")
  private @Nullable Duration maxWait;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private HistorySource source = new HistorySource();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Screen screen = new Screen();
    Question question = question(screen);
    List<WhatIfProcess.Line> last = new ArrayList<>();
    WhatIfProcess.Reader reader =
        line -> {
          screen.progress("%s: %s".formatted(line.step(), Units.percent((float) line.share())));
          if (line.isLast()) {
            last.add(line);
          }
        };
    Optional<DatabaseAddress> database = source.databaseUnlessServed();
    if (database.isPresent()) {
      WhatIfProcess.run(database.get(), question, reader);
    } else {
      try (Connection connection = source.cluster.connect(screen);
          BufferedReader lines =
              new BufferedReader(
                  new InputStreamReader(
                      connection.post(
                          "/api/v1/whatif", WhatIfProcess.JSON.writeValueAsString(question)),
                      UTF_8))) {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          reader.take(Json.parse(line.getBytes(UTF_8), WhatIfProcess.Line.class));
        }
      }
    }
    screen.endProgress();
    Forecast forecast = last.isEmpty() ? null : last.get(0).forecast();
    if (forecast == null) {
      throw new SetupException(
          last.isEmpty()
              ? "The manager stopped before it had the answer."
              : String.valueOf(last.get(0).error()));
    }
    System.out.print(json ? Json.format(forecast) : ForecastText.of(forecast, question));
    return 0;
  }

  private Question question(Screen screen) {
    if (fewest == (maxWait == null)) {
      throw new SetupException("--fewest-nodes and --max-wait go together.");
    }
    QueueFile file =
        queues == null
            ? null
            : QueueFile.read(
                Settings.load(source.cluster.configuration().orElse(null), Map.of()), queues);
    Optional.ofNullable(file)
        .ifPresent(
            read ->
                read.unsupported()
                    .forEach(key -> screen.note("This setting has no effect in Bobbin: " + key)));
    try {
      // Without a period, the application's own is found where the history is.
      return new Question(
          period.since(
              app != null
                  ? 0
                  : Math.max(0, Math.min(System.currentTimeMillis(), period.until()) - USUAL_MS)),
          period.until(),
          file == null ? null : file.queues(),
          shares,
          nodes,
          rightSize,
          app == null ? null : AppId.parse(app.toString()),
          maxWait == null ? null : maxWait.toMillis());
    } catch (IllegalArgumentException e) {
      throw new SetupException(String.valueOf(e.getMessage()), e);
    }
  }
}
