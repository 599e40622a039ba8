package dev.bobbin.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Throwables;
import com.google.common.collect.ImmutableMap;
import dev.bobbin.gateway.auth.rights.Endpoints;
import dev.bobbin.gateway.auth.rights.Permission;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.settings.Endpoint;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolClientSideTranslatorPB;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.SignalContainerCommand;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.apache.hadoop.yarn.util.Records;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goes through every endpoint as each role. */
class AccessTest {
  private static final Map<Class<?>, Endpoint> PORTS =
      Map.of(
          ApplicationClientProtocol.class,
          Endpoint.CLIENT,
          ResourceManagerAdministrationProtocol.class,
          Endpoint.ADMIN,
          HAServiceProtocol.class,
          Endpoint.ADMIN,
          ResourceTracker.class,
          Endpoint.TRACKER,
          ApplicationMasterProtocol.class,
          Endpoint.MASTER);
  private static final String USERS = "user owner viewer modifier queue-admin admin lent-admin";
  private static final Map<Permission, String> ALLOWED =
      ImmutableMap.<Permission, String>builder()
          .put(Permission.OPEN, USERS + " stranger worker master report-reader")
          .put(Permission.READ_REPORTS, USERS)
          .put(Permission.REPLACE_WORKERS_TOKEN, "")
          .put(Permission.USE, USERS)
          .put(Permission.VIEW, "owner viewer queue-admin admin lent-admin")
          .put(Permission.MODIFY, "owner modifier queue-admin admin lent-admin")
          .put(Permission.OWN, "owner")
          .put(Permission.ADMINISTER, "admin lent-admin")
          .put(Permission.MANAGE_TOKENS, "admin")
          .put(Permission.BE_A_WORKER, "worker")
          .put(Permission.BE_ITS_MASTER, "master")
          .buildOrThrow();
  private static final Pattern DENIAL =
      Pattern.compile(
          "may not (view|change)|not an administrator|can only read|needs (a|an AMRM|their) token|DIGEST-MD5|InvalidToken|tokenIdentifier");

  private static TestManager manager;
  private static ApplicationAttemptId attempt;
  private static String node;
  private static Token<?> collectorToken;
  private static final Map<String, Token<?>> TOKENS = new TreeMap<>();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    Files.writeString(
        Files.createDirectories(directory.resolve("conf")).resolve("capacity-scheduler.xml"),
        Stream.of(
                "queues=default",
                "acl_administer_queue= ",
                "default.capacity=100",
                "default.acl_administer_queue=queue-admin")
            .map(
                line ->
                    "<property><name>yarn.scheduler.capacity.root.%s</name><value>%s</value></property>"
                        .formatted((Object[]) line.split("=", 2)))
            .collect(Collectors.joining("", "<configuration>", "</configuration>")));
    manager =
        new TestManager(
            directory,
            "yarn.admin.acl",
            "admin",
            "yarn.timeline-service.app-collector.linger-period.ms",
            "3600000",
            "hadoop.user.group.static.mapping.overrides",
            USERS.replace(" ", "=;") + "=");
    FakeWorker worker = manager.worker("localhost", 64);
    node = worker.id.toString();
    for (String user : List.of("user", "owner", "viewer", "modifier", "queue-admin", "admin")) {
      TOKENS.put(user, manager.createToken(user, "never"));
    }
    TOKENS.put(
        "lent-admin",
        ConverterUtils.convertFromYarn(
            manager.client(TOKENS.get("admin")).getRMDelegationToken(new Text("admin")),
            new Text()));
    TOKENS.put("worker", manager.token(manager.data.workerToken()));
    TOKENS.put("stranger", null);

    YarnClient owner = manager.client(TOKENS.get("owner"));
    ApplicationSubmissionContext context = TestManager.managed(owner, "default", 1);
    context
        .getAMContainerSpec()
        .setApplicationACLs(
            Map.of(
                ApplicationAccessType.VIEW_APP,
                "viewer",
                ApplicationAccessType.MODIFY_APP,
                "modifier"));
    TOKENS.put("master", worker.masterToken(owner.submitApplication(context), 1));
    RawMaster master = new RawMaster(manager.conf(), TOKENS.get("master"));
    attempt = master.attempt;
    master.register();
    master.pollUntil(() -> master.last.getCollectorInfo() != null);
    collectorToken =
        ConverterUtils.convertFromYarn(
            master.last.getCollectorInfo().getCollectorToken(), new Text());
    // Its application stays, and is not the one that the calls name.
    TOKENS.put(
        "report-reader",
        MastersReportsTest.clientTokens(
                worker, owner.submitApplication(TestManager.managed(owner, "default", 1)))
            .get(0));
    // Nothing that a later call does can then change the answer to another.
    owner.killApplication(master.app());
  }

  @AfterAll
  static void stop() throws Exception {
    manager.close();
  }

  @Test
  void theTableHasEveryEndpointAndNoOther() throws Exception {
    Stream<String> methods = manager.rpcMethods().stream();
    assertThat(Endpoints.all().keySet())
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(
                    methods, manager.routes().stream().filter(route -> !route.startsWith("BEFORE")))
                .toList());
  }

  @Test
  void onlyTheseAreOpenAndOnlyTheseNameAnApplicationWithoutNeedingRightsToIt() {
    assertThat(needing(Permission.OPEN))
        .containsExactly(
            "GET /assets/{name}",
            "GET /healthz",
            "GET /readyz",
            "GET /sign-in",
            "OPTIONS /ui/{ticket}/proxy/{app}",
            "OPTIONS /ui/{ticket}/proxy/{app}/*");
    assertThat(needing(Permission.USE).filter(name -> name.matches(".*\\{(app|subject)}.*")))
        .containsExactly(
            "GET /apps/{app}",
            "GET /apps/{app}/logs",
            "GET /cluster/app/{app}",
            "GET /ws/v1/cluster/apps/{app}",
            "GET /ws/v1/cluster/apps/{app}/priority",
            "GET /ws/v1/cluster/apps/{app}/queue",
            "GET /ws/v1/cluster/apps/{app}/state",
            "GET /ws/v1/cluster/apps/{app}/timeouts",
            "GET /ws/v1/cluster/apps/{app}/timeouts/{type}");
  }

  @Test
  void everyRpcMethodLetsInExactlyItsRoles() throws Exception {
    for (Class<?> protocol : PORTS.keySet()) {
      Map<String, Object> proxies = new TreeMap<>();
      for (String role : TOKENS.keySet()) {
        proxies.put(role, proxy(protocol, TOKENS.get(role)));
      }
      for (Method method : protocol.getMethods()) {
        Endpoints.Rule rule = Endpoints.all().get(Endpoints.nameOf(protocol, method));
        if (rule != null) {
          Map<String, String> answers = new TreeMap<>();
          for (String role : TOKENS.keySet()) {
            answers.put(role, call(proxies.get(role), method));
          }
          assertThat(!DENIAL.matcher(answers.remove("report-reader")).find())
              .as("a master's token for reports, on %s", method.getName())
              .isEqualTo(
                  rule.permission() == Permission.READ_REPORTS
                      && !method.getName().equals("getApplicationReport"));
          assertAdmitted(
              method.getName(),
              rule.permission(),
              answers,
              answer -> !DENIAL.matcher(answer).find());
          assertThat(answers.values())
              .noneMatch(
                  answer ->
                      answer.contains("does not support")
                          && !answer.contains("getResourceProfiles"));
        }
      }
    }
  }

  @Test
  void everyHttpRouteLetsInExactlyItsRoles() throws Exception {
    for (Map.Entry<String, Endpoints.Rule> entry : Endpoints.all().entrySet()) {
      if (entry.getKey().contains(" ")) {
        assertRoute(entry.getKey(), entry.getValue().door(), entry.getValue().permission());
      }
    }
    for (String view : List.of("", "/steps", "/state")) {
      assertRoute("GET /api/v1/replay/" + node + view, Endpoints.Door.USUAL, Permission.ADMINISTER);
    }
  }

  @Test
  void listsShowAnotherUsersApplicationOnlyInOutline() throws Exception {
    for (String path :
        List.of(
            "/api/v1/apps",
            "/ws/v1/cluster/apps",
            "/ws/v1/cluster/apps/" + attempt.getApplicationId())) {
      assertThat(send("GET", path, bearer(TOKENS.get("viewer")))).contains("killed by user");
      assertThat(send("GET", path, bearer(TOKENS.get("user"))))
          .contains(attempt.getApplicationId().toString())
          .doesNotContain("killed by user");
    }
    assertThat(send("GET", "/ws/v2/timeline/flows", bearer(TOKENS.get("viewer"))))
        .contains("owner");
    assertThat(send("GET", "/ws/v2/timeline/flows", bearer(TOKENS.get("user"))))
        .isEqualTo("200 []");
  }

  @Test
  void theManualListsEveryProtocolMethodAsItIs() throws Exception {
    List<String> lines = Files.readAllLines(Path.of("../docs/compatibility.md"));
    for (Class<?> protocol : PORTS.keySet()) {
      for (Method method : protocol.getMethods()) {
        List<Boolean> listed =
            lines.stream()
                .dropWhile(line -> !line.equals("## " + protocol.getSimpleName()))
                .skip(1)
                .takeWhile(line -> !line.startsWith("## "))
                .filter(line -> line.startsWith("|") && line.contains("`" + method.getName() + "`"))
                .map(line -> !line.startsWith("| Not supported"))
                .distinct()
                .toList();
        assertThat(listed)
            .as(Endpoints.nameOf(protocol, method))
            .containsExactly(
                Endpoints.all().containsKey(Endpoints.nameOf(protocol, method))
                    && !method.getName().equals("getResourceProfiles"));
      }
    }
  }

  private static Stream<String> needing(Permission permission) {
    return Endpoints.all().keySet().stream()
        .filter(name -> Endpoints.all().get(name).permission() == permission);
  }

  private static void assertAdmitted(
      String what, Permission permission, Map<String, String> answers, Predicate<String> admitted) {
    assertThat(answers.keySet().stream().filter(role -> admitted.test(answers.get(role))))
        .as("%s: %s", what, answers)
        .containsExactlyInAnyOrder(StringUtils.split(ALLOWED.get(permission)));
  }

  private static void assertRoute(String route, Endpoints.Door door, Permission permission)
      throws Exception {
    String app = attempt.getApplicationId().toString();
    String uid =
        route.contains("entity-uid")
            ? app + "!T!0!x"
            : route.contains("app-uid") ? app : "owner!flow!1";
    Map<String, String> answers = new TreeMap<>();
    for (String role : TOKENS.keySet()) {
      String bearer =
          bearer(
              role.equals("master") && door == Endpoints.Door.COLLECTOR_TOKEN
                  ? collectorToken
                  : TOKENS.get(role));
      String ticket =
          door == Endpoints.Door.UI_TICKET
              ? field(send("POST", "/api/v1/apps/" + app + "/ui-ticket", bearer), "prefix")
                  .replace("/ui/", "")
              : "none";
      if (door == Endpoints.Door.SIGN_IN_CODE) {
        bearer = field(send("POST", "/api/v1/sign-in-codes", bearer), "code");
      }
      String path =
          route
              .substring(route.indexOf(' ') + 1)
              .replace("{ticket}", ticket)
              .replaceAll("\\{(app|subject)}", app)
              .replace("{container}/signal", ContainerId.newContainerId(attempt, 1) + "/signal")
              .replace("{uid}", uid)
              .replace("{cluster}", "yarn_cluster")
              .replaceAll("\\{\\w+}|\\*", "999");
      answers.put(
          role, send(route.substring(0, route.indexOf(' ')), path + "?appid=" + app, bearer));
    }
    if (door == Endpoints.Door.EXEC_TICKET) {
      assertThat(answers.values())
          .as("no role's own token is such a ticket")
          .allMatch(answer -> answer.startsWith("401 "));
      return;
    }
    assertAdmitted(route, permission, answers, answer -> !answer.matches("(?s)40[13] .*"));
    assertThat(answers.values()).as(route).noneMatch(answer -> answer.startsWith("5"));
  }

  private static String field(String answer, String name) throws IOException {
    return answer.startsWith("200 ")
        ? new ObjectMapper().readTree(answer.substring(4)).path(name).asText()
        : "none";
  }

  private static String bearer(Token<?> token) throws IOException {
    return token == null ? null : token.encodeToUrlString();
  }

  private static String send(String method, String path, String bearer) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(
                URI.create("http://" + manager.conf().get(Endpoint.WEB.key()) + path))
            .method(method, HttpRequest.BodyPublishers.noBody());
    if (bearer != null) {
      request
          .header("Authorization", "Bearer " + bearer)
          .header("X-Hadoop-Delegation-Token", bearer);
    }
    HttpResponse<String> answer = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    return answer.statusCode() + " " + answer.body();
  }

  /** The token gets the kind and the service of the port, or the client would not send it. */
  private static Object proxy(Class<?> protocol, Token<?> own) throws Exception {
    Configuration conf = manager.conf();
    Endpoint port = PORTS.get(protocol);
    InetSocketAddress address = NetUtils.createSocketAddr(conf.get(port.key()));
    Token<?> token = own == null ? null : own.copyToken();
    if (token != null) {
      token.setKind(
          TOKENS
              .get(
                  port == Endpoint.TRACKER ? "worker" : port == Endpoint.MASTER ? "master" : "user")
              .getKind());
      SecurityUtil.setTokenService(token, address);
    }
    return TestManager.holderOf("caller", token)
        .doAs(
            (PrivilegedExceptionAction<Object>)
                () ->
                    protocol == HAServiceProtocol.class
                        ? new HAServiceProtocolClientSideTranslatorPB(address, conf)
                        : YarnRPC.create(conf).getProxy(protocol, address, conf));
  }

  /** With a request that names the application, and is otherwise as empty as the client allows. */
  private static String call(Object proxy, Method method) throws Exception {
    Map<String, Object> fields =
        Map.of(
            "setApplicationId",
            attempt.getApplicationId(),
            "setApplicationAttemptId",
            attempt,
            "setContainerId",
            ContainerId.newContainerId(attempt, 1),
            "setCommand",
            SignalContainerCommand.OUTPUT_THREAD_DUMP,
            "setTargetQueue",
            "default",
            "setApplicationPriority",
            Priority.newInstance(0),
            "setRenewer",
            "",
            "setDelegationToken",
            Tokens.record(TOKENS.get("user")));
    List<Object> arguments = new ArrayList<>();
    for (Class<?> type : method.getParameterTypes()) {
      Object request = type == String.class ? "user" : Records.newRecord(type);
      for (Method setter : type.getMethods()) {
        if (fields.containsKey(setter.getName())) {
          setter.invoke(request, fields.get(setter.getName()));
        }
      }
      arguments.add(request);
    }
    try {
      method.invoke(proxy, arguments.toArray());
      return "done";
    } catch (InvocationTargetException e) {
      assertThat(Throwables.getRootCause(e))
          .as("an answer from the manager")
          .isInstanceOf(RemoteException.class);
      return StringUtils.abbreviate(Throwables.getRootCause(e).toString(), 300);
    }
  }
}
