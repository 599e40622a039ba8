package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import dev.bobbin.gateway.api.AppReplies.LogFiles;
import dev.bobbin.gateway.api.AppReplies.Why;
import dev.bobbin.gateway.api.ClusterReplies.Checkup;
import dev.bobbin.gateway.api.ClusterReplies.DrainCancelled;
import dev.bobbin.gateway.api.ClusterReplies.DrainStarted;
import dev.bobbin.gateway.api.ClusterReplies.Members;
import dev.bobbin.gateway.api.ClusterReplies.QueueList;
import dev.bobbin.gateway.api.ClusterReplies.QueuesReloaded;
import dev.bobbin.gateway.api.TokenReplies.NewToken;
import dev.bobbin.gateway.api.TokenReplies.NewWorkerToken;
import dev.bobbin.gateway.api.TokenReplies.SignInCode;
import dev.bobbin.gateway.api.TokenReplies.TokenList;
import dev.bobbin.gateway.service.admin.Admin;
import dev.bobbin.history.ClusterMoment;
import dev.bobbin.history.ContainerPage;
import dev.bobbin.history.Review;
import dev.bobbin.history.TaskList;
import dev.bobbin.history.UsageReport;
import dev.bobbin.wire.Exec;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.wire.TokenBytes;
import dev.bobbin.wire.logs.ContainerLogs;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenApiTest {
  @TempDir Path directory;

  @Test
  void everyRouteOfBobbinsOwnIsDescribedAndNoOther() throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      JsonNode document = manager.json("/api/v1/openapi.json");
      List<String> described = new ArrayList<>();
      document
          .get("paths")
          .properties()
          .forEach(
              path ->
                  path.getValue()
                      .fieldNames()
                      .forEachRemaining(
                          method ->
                              described.add(
                                  method.toUpperCase(Locale.ROOT) + " " + path.getKey())));

      assertThat(described).containsExactlyInAnyOrderElementsOf(ownRoutes(manager));
      assertThat(document.findValuesAsText("$ref"))
          .isNotEmpty()
          .allMatch(reference -> document.at(reference.substring(1)).isObject());
    }
  }

  @Test
  void listsThatAnEarlierReleaseDoesNotSendAreReadAsEmpty() throws Exception {
    ObjectMapper json = new ObjectMapper();
    Checkup checkup = json.readValue("{\"violations\": []}", Checkup.class);
    assertThat(checkup.awaited()).isEmpty();
    assertThat(checkup.unheard()).isEmpty();
    assertThat(json.readValue("{\"nodes\": []}", DrainStarted.class).draining()).isEmpty();
    assertThat(json.readValue("{\"nodes\": []}", DrainCancelled.class).absent()).isEmpty();
  }

  /** Each list is made to hold something, since an empty one fits any description. */
  @Test
  void aRealReplyOfEveryRouteFitsItsDescription() throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      DescribedApi api = new DescribedApi(manager);
      FakeWorker worker = manager.worker("localhost", 2);
      RawMaster master = manager.master("default");
      master.ask(row("*", 3));
      ContainerId container = master.awaitGranted(2).get(0).getId();
      worker.run(container);

      callAboutTheCluster(api);
      callAboutAnApplication(api, master.app());
      callAboutLogs(api, worker, container);
      callAboutExec(api, worker, container);
      api.read(TaskList.class, "GET /api/v1/apps/{app}/tasks", master.app());
      callAboutTokens(api);
      api.callWith(
          manager.token(manager.data.workerToken()).encodeToUrlString(),
          "GET /api/v1/apps/{app}/viewers/{user}",
          master.app(),
          "ann");
      assertThat(
              api.read(DrainStarted.class, "POST /api/v1/nodes/{node}/drain", worker.id)
                  .get("draining"))
          .isNotEmpty();
      api.read(DrainCancelled.class, "DELETE /api/v1/nodes/{node}/drain", worker.id);
      api.call("POST /api/v1/apps/{app}/kill", master.app());
      callAboutHistory(api, manager, master.app());
      callAboutAJob(api, manager);
      api.read(NewWorkerToken.class, "POST /api/v1/worker-token");

      assertThat(api.called()).containsExactlyInAnyOrderElementsOf(ownRoutes(manager));
    }
  }

  private static void callAboutTheCluster(DescribedApi api) throws Exception {
    for (String path : List.of("healthz", "readyz", "metrics", "api/v1/openapi.json")) {
      api.call("GET /" + path);
    }
    assertThat(api.read(Members.class, "GET /api/v1/cluster").get("members")).isNotEmpty();
    assertThat(api.call("GET /api/v1/nodes").get("nodes")).isNotEmpty();
    assertThat(api.read(QueueList.class, "GET /api/v1/queues").get("queues")).isNotEmpty();
    await().until(() -> !api.call("GET /api/v1/overview").get("history").isEmpty());
    api.read(Checkup.class, "GET /api/v1/checkup");
    api.read(QueuesReloaded.class, "POST /api/v1/queues/reload");
    api.read(Admin.Preview.class, "GET /api/v1/queues/reload");
  }

  private static void callAboutAnApplication(DescribedApi api, ApplicationId app) throws Exception {
    assertThat(api.call("GET /api/v1/apps").get("apps")).isNotEmpty();
    await().until(() -> !api.call("GET /api/v1/apps/{app}", app).at("/detail/attempts").isEmpty());
    await()
        .until(
            () -> !api.read(Why.class, "GET /api/v1/apps/{app}/why", app).get("waits").isEmpty());
    api.call("POST /api/v1/apps/{app}/ui-ticket", app);
    api.call("GET /api/v1/replay/{subject}", app);
    assertThat(api.call("GET /api/v1/replay/{subject}/steps", app).get("steps")).isNotEmpty();
    api.call("GET /api/v1/replay/{subject}/state?step=2", app);
  }

  private static void callAboutHistory(DescribedApi api, TestManager manager, ApplicationId app)
      throws Exception {
    assertThat(
            api.read(Review.class, "GET /api/v1/apps/{app}/review", app).get("failure").isObject())
        .isTrue();
    assertThat(
            api.read(ContainerPage.class, "GET /api/v1/apps/{app}/containers", app)
                .get("containers"))
        .isNotEmpty();
    assertThat(api.read(UsageReport.class, "GET /api/v1/usage").get("rows")).isNotEmpty();
    assertThat(api.call("GET /api/v1/usage.csv").asText()).startsWith("user,applications,");
    long before = manager.json("/api/v1/apps/" + app).get("endedAt").asLong() - 1;
    assertThat(api.read(ClusterMoment.class, "GET /api/v1/moment?at=" + before).get("apps"))
        .isNotEmpty();
    assertThat(api.send("POST /api/v1/whatif", "{\"nodes\": \"+1\"}").asText())
        .contains("\"changedNodes\":2");
  }

  private static void callAboutLogs(DescribedApi api, FakeWorker worker, ContainerId container)
      throws Exception {
    ApplicationId app = container.getApplicationAttemptId().getApplicationId();
    ContainerLogs logs =
        new ContainerLogs(
            container.toString(),
            worker.id.toString(),
            false,
            false,
            null,
            "",
            List.of(new ContainerLogs.LogFile("stdout", 5)));
    byte[] listing =
        new ObjectMapper().writeValueAsBytes(new ContainerLogs.Listing(List.of(logs), null));
    HttpServer port = HttpServer.create(new InetSocketAddress("localhost", worker.httpPort), 0);
    port.createContext(
        "/",
        exchange -> {
          try (exchange) {
            byte[] body =
                exchange.getRequestURI().getPath().endsWith("/stdout")
                    ? "hello".getBytes(UTF_8)
                    : listing;
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    port.start();
    try {
      assertThat(api.call("GET /api/v1/apps/{app}/logs", app).get("servers")).isNotEmpty();
      assertThat(
              api.read(LogFiles.class, "GET /api/v1/apps/{app}/log-files", app)
                  .at("/containers/0/files"))
          .isNotEmpty();
      JsonNode log =
          api.call("GET /api/v1/apps/{app}/log-files/{container}/{file}", app, container, "stdout");
      assertThat(log.asText()).isEqualTo("hello");
    } finally {
      port.stop(0);
    }
  }

  private static void callAboutAJob(DescribedApi api, TestManager manager) throws Exception {
    Credentials secrets = new Credentials();
    secrets.addSecretKey(new Text(TaskNotes.JOB_KEY), "{\"count\": 3}".getBytes(UTF_8));
    ApplicationSubmissionContext context =
        manager.client().createApplication().getApplicationSubmissionContext();
    context.setApplicationType(TaskNotes.APPLICATION_TYPE);
    context.setResource(Resource.newInstance(1024, 1));
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(
            Map.of(),
            Map.of(),
            List.of("true"),
            Map.of(),
            ByteBuffer.wrap(TokenBytes.bytes(secrets)),
            Map.of()));
    assertThat(
            api.call("GET /api/v1/apps/{app}/job", manager.client().submitApplication(context))
                .get("count")
                .asInt())
        .isEqualTo(3);
  }

  private static void callAboutExec(DescribedApi api, FakeWorker worker, ContainerId container)
      throws Exception {
    ApplicationId app = container.getApplicationAttemptId().getApplicationId();
    List<String> heard = new CopyOnWriteArrayList<>();
    HttpServer port = HttpServer.create(new InetSocketAddress("localhost", worker.httpPort), 0);
    port.createContext(
        "/",
        exchange -> {
          try (exchange) {
            heard.add(
                exchange
                    .getRequestHeaders()
                    .getFirst("Authorization")
                    .substring("Bearer ".length()));
            heard.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(200, 0);
            new ObjectMapper()
                .writeValue(
                    exchange.getResponseBody(),
                    exchange.getRequestURI().getPath().endsWith("/exec")
                        ? new Exec.Opened("s")
                        : new Exec.Output(true, "aGk=", "", 0));
          }
        });
    port.start();
    try {
      String route = "/api/v1/apps/{app}/containers/{container}/";
      api.send(
          "POST " + route + "exec", "{\"command\": [\"id\"], \"terminal\": \"\"}", app, container);
      api.send("POST " + route + "session", "{\"session\": \"s\"}", app, container);
      String permit = "GET " + route + "permits/{digest}";
      api.callWith(heard.get(0), permit, app, container, Exec.digest(heard.get(1)));
      assertThatThrownBy(
              () ->
                  api.callWith(
                      heard.get(0), permit, app, container, Exec.digest("another command")))
          .hasMessageContaining("Only a manager");
      assertThatThrownBy(() -> api.call(permit, app, container, Exec.digest(heard.get(1))))
          .hasMessageContaining("Only a manager");
    } finally {
      port.stop(0);
    }
  }

  private static void callAboutTokens(DescribedApi api) throws Exception {
    JsonNode created = api.read(NewToken.class, "POST /api/v1/tokens?user=ann");
    api.call("POST /api/v1/tokens?user=bob&ttl=never");
    assertThat(api.read(TokenList.class, "GET /api/v1/tokens").get("tokens")).hasSize(3);
    api.call("DELETE /api/v1/tokens/{id}", created.at("/details/id"));
    api.call("DELETE /api/v1/tokens?user=bob");
    String code = api.read(SignInCode.class, "POST /api/v1/sign-in-codes").get("code").asText();
    String session = api.callWith(code, "POST /api/v1/session").get("session").asText();
    api.callWith(session, "DELETE /api/v1/session");
  }

  private static List<String> ownRoutes(TestManager manager) {
    return manager.routes().stream()
        .filter(route -> route.matches("\\w+ /(api/.*|healthz|readyz|metrics)"))
        .toList();
  }
}
