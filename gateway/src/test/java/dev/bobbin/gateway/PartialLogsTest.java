package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import dev.bobbin.wire.logs.ContainerLogs;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartialLogsTest {
  @Test
  void whatAWorkerLeavesOutIsAGapBesideWhatItLists(@TempDir Path directory) throws Exception {
    try (TestManager manager = new TestManager(directory, "bobbin.auth", "simple")) {
      FakeWorker worker = manager.worker("localhost", 8);
      RawMaster master = manager.master("default");
      master.ask(row("*", 2));
      String readable = master.awaitGranted(2).get(0).getId().toString();
      ContainerLogs logs =
          new ContainerLogs(readable, worker.id.toString(), false, false, null, "", List.of());
      byte[] listing =
          new ObjectMapper()
              .writeValueAsBytes(new ContainerLogs.Listing(List.of(logs), "The disk is silent."));
      HttpServer port = HttpServer.create(new InetSocketAddress("localhost", worker.httpPort), 0);
      port.createContext(
          "/",
          exchange -> {
            try (exchange) {
              exchange.sendResponseHeaders(200, listing.length);
              exchange.getResponseBody().write(listing);
            }
          });
      port.start();
      try {
        JsonNode reply = manager.json("/api/v1/apps/%s/log-files".formatted(master.app()));
        assertThat(reply.get("containers").findValuesAsText("id")).containsExactly(readable);
        assertThat(reply.get("gaps"))
            .extracting(JsonNode::asText)
            .containsExactly(
                "Cannot read the logs on localhost:%d: The disk is silent."
                    .formatted(worker.httpPort));
      } finally {
        port.stop(0);
      }
    }
  }
}
