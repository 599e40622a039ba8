package dev.bobbin.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cli.text.Screen;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "why", description = "Say why an application waits, and what would change that.")
final class WhyCommand implements Callable<Integer> {
  @Parameters(paramLabel = "APP", description = "The application's id.")
  private @Nullable ApplicationId id;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection connection = cluster.connect(new Screen())) {
      JsonNode why = connection.api("GET", "/api/v1/apps/" + id + "/why");
      System.out.print(json ? Json.format(why) : Printable.lines(text(why)) + "\n");
    }
    return 0;
  }

  private static String text(JsonNode why) {
    StringBuilder text =
        new StringBuilder(
            "%s is %s in queue %s. %s"
                .formatted(
                    why.path("application").asText(),
                    why.path("state").asText(),
                    why.path("queue").asText(),
                    why.path("summary").asText()));
    for (JsonNode wait : why.path("waits")) {
      String request =
          wait.path("master").asBoolean()
              ? ""
              : ", priority %s, request %s"
                  .formatted(wait.path("priority"), wait.path("allocationRequestId"));
      text.append(
          "\n\nWaiting for %s%s\n  Why:  %s\n  Next: %s"
              .formatted(
                  wait.path("what").asText(),
                  request,
                  wait.path("cause").asText(),
                  wait.path("remedy").asText()));
    }
    int more = why.path("unmetRequests").asInt() - why.path("waits").size();
    return more > 0 ? text + "\n\n%d more requests wait.".formatted(more) : text.toString();
  }
}
