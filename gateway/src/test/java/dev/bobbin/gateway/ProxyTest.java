package dev.bobbin.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Resources;
import com.sun.net.httpserver.HttpServer;
import dev.bobbin.settings.Endpoint;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code /proxy}, as API clients, masters' filters and history servers meet it. */
class ProxyTest {
  private TestManager manager;

  @BeforeEach
  void start(@TempDir Path directory) throws Exception {
    manager = new TestManager(directory);
    manager.worker("localhost", 8);
  }

  @AfterEach
  void stop() throws Exception {
    manager.close();
  }

  @Test
  void anApiClientIsServedBelowTheTrackingUrlAlsoAfterARedirect() throws Exception {
    HttpServer pages =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    manager.closing(() -> pages.stop(0));
    pages.createContext(
        "/",
        exchange -> {
          boolean strange = exchange.getRequestURI().getPath().endsWith("strange");
          exchange
              .getResponseHeaders()
              .add("Location", strange ? "http://elsewhere/proxy/redirect/x" : "/ui/moved");
          exchange.sendResponseHeaders(strange ? 302 : 200, 0);
          exchange.getResponseBody().write(exchange.getRequestURI().toString().getBytes(UTF_8));
          exchange.close();
        });
    pages.start();
    RawMaster master = manager.master("default");
    master.send(
        AllocateRequest.newBuilder()
            .trackingUrl("localhost:" + pages.getAddress().getPort() + "/ui/")
            .build());
    await().until(() -> manager.get("/proxy/%s/".formatted(master.app())).body().equals("/ui/"));
    assertThat(manager.get("/proxy/%s/ws/v2?x=1".formatted(master.app())).body())
        .isEqualTo("/ui/ws/v2?x=1");
    assertThat(manager.get("/proxy/redirect/%s/api".formatted(master.app())).body())
        .isEqualTo("/ui/api");
    assertThat(manager.get("/proxy/%s/strange".formatted(master.app())).body())
        .contains("does not know this manager's address");
  }

  @Test
  void aMastersFilterFindsTheManagerUpWithoutAToken() throws Exception {
    String base =
        "http://%s/proxy/%s"
            .formatted(manager.conf().get(Endpoint.WEB.key()), manager.master("default").app());
    HttpURLConnection probe = (HttpURLConnection) URI.create(base).toURL().openConnection();
    assertThat(probe.getResponseCode()).isEqualTo(200);
    assertThat(probe.getInputStream().readAllBytes())
        .isEqualTo(Resources.toByteArray(Resources.getResource("pages/index.html")));
    assertThat(
            ((HttpURLConnection) URI.create(base + "/").toURL().openConnection()).getResponseCode())
        .isEqualTo(401);
  }

  @Test
  void anEndedApplicationLeadsToItsHistoryServerOrElseToItsPage() throws Exception {
    ApplicationId kept = finish("http://history:18080/history/x");
    assertThat(manager.client().getApplicationReport(kept).getOriginalTrackingUrl())
        .isEqualTo("http://history:18080/history/x");
    assertThat(manager.get("/proxy/%s/jobs?id=1".formatted(kept)).headers().firstValue("Location"))
        .hasValue("http://history:18080/history/x/jobs?id=1");
    for (String nowhere :
        List.of("", "http://host:0/jobhistory/job/x", "javascript://host/%0aalert(1)")) {
      ApplicationId app = finish(nowhere);
      assertThat(manager.get("/proxy/%s/".formatted(app)).headers().firstValue("Location"))
          .hasValue("/apps/" + app);
    }
  }

  private ApplicationId finish(String history) throws Exception {
    RawMaster master = manager.master("default");
    master.protocol.finishApplicationMaster(
        FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED, "", history));
    await()
        .until(
            () ->
                manager
                    .json("/api/v1/apps/" + master.app())
                    .path("state")
                    .asText()
                    .equals("FINISHED"));
    return master.app();
  }
}
