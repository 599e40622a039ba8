package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.junit.jupiter.api.Test;

class LogsTest extends WorkerTestBase {
  @Test
  void logsAreListedAndReadWhileRunningAndAfterARestart() throws Exception {
    rig.start();
    ContainerId id =
        rig.script("printf '<b>0123456' >$LOG_DIRS/stdout; echo >$T/ready; await go; exit 3")
            .start();
    rig.line("ready");
    JsonNode running = listing().get(0);
    assertThat(running.get("id").asText()).isEqualTo(id.toString());
    assertThat(running.toString())
        .contains(
            "\"master\":true,\"ended\":false,\"exitCode\":null",
            "{\"name\":\"stdout\",\"size\":10}");

    rig.touch("go");
    rig.ended(id);
    rig.manager.order(
        reply -> {
          reply.addContainersToBeRemovedFromNM(List.of(id));
          reply.addAllApplicationsToCleanup(List.of(Rig.APP));
        });
    rig.start();

    assertThat(listing().get(0).toString())
        .contains("\"ended\":true,\"exitCode\":3", "exit code 3");
    String file = "/ws/v1/node/containers/" + id + "/logs/stdout";
    assertThat(get(file).headers().firstValue("Content-Type").orElseThrow())
        .startsWith("text/plain");
    assertThat(get(file).body())
        .startsWith("Container: %s on %s\nLogAggregationType: LOCAL\n".formatted(id, rig.node()))
        .contains("\nLogType:stdout\n")
        .endsWith(
            "\nLogLength:10\nLogContents:\n<b>0123456End of LogType:stdout.\n"
                + "*".repeat(71)
                + "\n\n");
    assertThat(get(file + "?start=0").body()).isEqualTo("<b>0123456");
    assertThat(get(file + "?start=3&size=2").body()).isEqualTo("01");
    assertThat(get(file + "?size=-2").body()).contains("LogContents:\n56End");
    assertThat(get(file + "?start=99").body()).isEmpty();
    assertThat(get("/node/containerlogs/" + id + "/alice/stdout?start=-3").body()).isEqualTo("456");
    assertThat(get("/node/containerlogs/" + id + "/alice/stdout/?start=-4096").body())
        .isEqualTo("<b>0123456");
    assertThat(get("/node/containerlogs/" + id + "/alice").body()).contains("stdout\t10 bytes");
    assertThat(get("/api/v1/apps/application_1000_0002/logs").body())
        .isEqualTo("{\"containers\":[]}");
  }

  @Test
  void onlyTheContainersOwnFilesAreServed() throws Exception {
    rig.start();
    ContainerId id =
        rig.script("echo secret >$T/secret; ln -s $T/secret $LOG_DIRS/link").run().getContainerId();
    String logs = "/ws/v1/node/containers/" + id + "/logs/";
    assertThat(get(logs + "link").statusCode()).isEqualTo(404);
    assertThat(get(logs + "..%2F..%2F..%2F..%2F..%2Fsecret").statusCode()).isIn(400, 404);
    assertThat(get(logs + "prelaunch.out?start=x").body()).contains("\"x\" is not a number");
    assertThat(get("/api/v1/apps/nonsense/logs").body())
        .contains("\"nonsense\" is not an application id");
    assertThat(get("/node/containerlogs/container_1/alice").statusCode()).isEqualTo(400);
  }

  @Test
  void aBrowserThatFollowsSparksLinkIsSentToTheManagersPage() throws Exception {
    rig.start();
    ContainerId id = ContainerId.newContainerId(Rig.ATTEMPT, 1);
    String link = "/node/containerlogs/" + id + "/alice/std%20out?start=-4096";
    HttpResponse<String> reply =
        Rig.HTTP.send(
            HttpRequest.newBuilder(
                    URI.create("http://" + rig.keys.get(Endpoint.WORKER_WEB.key()) + link))
                .header("Accept", "text/html,*/*")
                .build(),
            HttpResponse.BodyHandlers.ofString());

    assertThat(reply.headers().firstValue("Location"))
        .hasValue(
            "http://%s/apps/%s/logs?container=%s&file=std%%20out"
                .formatted(rig.keys.get(Endpoint.WEB.key()), Rig.APP, id));
    assertThat(rig.get(link, null).statusCode()).isEqualTo(401);
  }

  @Test
  void everyRouteAsksTheManagerAboutItsCaller() throws Exception {
    rig.start();
    ContainerId id = rig.command("true").run().getContainerId();
    for (String path :
        List.of(
            "/api/v1/apps/" + Rig.APP + "/logs",
            "/ws/v1/node/info",
            "/ws/v1/node/apps",
            "/ws/v1/node/apps/" + Rig.APP,
            "/ws/v1/node/containers",
            "/ws/v1/node/containers/" + id,
            "/metrics",
            "/jmx",
            "/ws/v1/node/containers/" + id + "/logs",
            "/ws/v1/node/containers/" + id + "/logs/prelaunch.out",
            "/node/containerlogs/" + id + "/alice",
            "/node/containerlogs/" + id + "/alice/prelaunch.out")) {
      assertThat(List.of(rig.get(path, null), rig.get(path, "other"), get(path)))
          .as(path)
          .extracting(HttpResponse::statusCode)
          .containsExactly(401, 403, 200);
    }
  }

  @Test
  void managerDecidesWhoMayRead() throws Exception {
    rig.start();
    String path = "/api/v1/apps/" + Rig.APP + "/logs";
    assertThat(rig.get("/", null).body()).contains("bobbin env");
    assertThat(rig.get(path, "other").statusCode()).isEqualTo(403);
    rig.manager.close();
    assertThat(get(path).statusCode()).isEqualTo(503);

    rig.keys.put(Auth.KEY, "simple");
    rig.manager = new FakeManager(Settings.load(null, rig.keys));
    Files.delete(rig.data().workerToken());
    rig.start();
    assertThat(rig.get(path, null).statusCode()).isEqualTo(200);
  }

  @Test
  void logsAreDeletedOnlyAfterTheirApplicationHasEnded() throws Exception {
    rig.keys.put("yarn.nodemanager.log.retain-seconds", "1");
    rig.start();
    ContainerId live =
        rig.command("true")
            .with(request -> request.id = ContainerId.newContainerId(Rig.attempt(2), 1))
            .run()
            .getContainerId();
    ContainerId ended = rig.command("true").run().getContainerId();
    rig.manager.order(reply -> reply.addContainersToBeRemovedFromNM(List.of(live, ended)));
    rig.manager.order(reply -> reply.addAllApplicationsToCleanup(List.of(Rig.APP)));
    Rig.until(() -> listing().isEmpty());
    assertThat(rig.logDir(ended).getParent()).doesNotExist();
    assertThat(rig.logDir(live)).exists();
  }

  private JsonNode listing() throws Exception {
    return new ObjectMapper()
        .readTree(get("/api/v1/apps/" + Rig.APP + "/logs").body())
        .get("containers");
  }

  private HttpResponse<String> get(String path) throws Exception {
    return rig.get(path, FakeManager.USER_TOKEN);
  }
}
