package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.container.ContainerTokens;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.process.Supervisor;
import dev.bobbin.worker.process.Supervisors;
import dev.bobbin.worker.store.WorkerStore;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.api.records.URL;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** A worker, a fake manager, and an application master's view of them. */
final class Rig implements AutoCloseable {
  static final ApplicationAttemptId ATTEMPT = attempt(1);
  static final ApplicationId APP = ATTEMPT.getApplicationId();
  static final HttpClient HTTP = HttpClient.newHttpClient();

  final Path dir;
  final Map<String, String> keys = new HashMap<>();
  FakeManager manager;
  Worker worker;
  Process process;

  private final List<ContainerManagementProtocol> proxies = new ArrayList<>();
  private int lastContainer;

  Rig(Path dir) throws IOException {
    this.dir = dir;
    List<ServerSocket> held = new ArrayList<>();
    for (String key :
        List.of(
            Endpoint.TRACKER.key(),
            Endpoint.WEB.key(),
            Endpoint.WORKER.key(),
            Endpoint.WORKER_WEB.key(),
            "mapreduce.shuffle.port")) {
      ServerSocket socket = freePort();
      held.add(socket);
      keys.put(key, (key.endsWith("port") ? "" : "localhost:") + socket.getLocalPort());
    }
    for (ServerSocket socket : held) {
      socket.close();
    }
    keys.put(WorkerKeys.SHARED_ACCOUNT.key(), Account.OWN.name());
    keys.put("fs.gated.impl", GatedFileSystem.class.getName());
    FakeManager.writeToken(data().workerToken(), "secret");
    manager = new FakeManager(Settings.load(null, keys));
  }

  /** Below the kernel's ephemeral range, where no connection takes it while a server is down. */
  private static ServerSocket freePort() throws IOException {
    for (int tries = 1; ; tries++) {
      try {
        return new ServerSocket(
            ThreadLocalRandom.current().nextInt(10_000, 30_000),
            1,
            InetAddress.getLoopbackAddress());
      } catch (BindException e) {
        if (tries == 100) {
          throw e;
        }
      }
    }
  }

  static void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .until(condition);
  }

  static ApplicationAttemptId attempt(int app) {
    return ApplicationAttemptId.newInstance(ApplicationId.newInstance(1000, app), 1);
  }

  static Worker startWorker(Path dir, Map<String, String> keys) {
    return Worker.start(
        Settings.load(dir, keys),
        new DataDir(dir.resolve("data")),
        dir.resolve("conf"),
        dir.resolve("lib"));
  }

  DataDir data() {
    return new DataDir(dir.resolve("data"));
  }

  NodeId node() {
    return NodeId.fromString(keys.get(Endpoint.WORKER.key()));
  }

  /** Starts a worker in this JVM, in place of the one before. */
  void start() {
    stop();
    worker = startWorker(dir, keys);
  }

  /** Starts a worker in a JVM of its own. {@code prefix} is a command that runs the rest. */
  void spawn(String... prefix) throws IOException {
    List<String> command = new ArrayList<>(List.of(prefix));
    command.addAll(
        List.of(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            WorkerMain.class.getName(),
            dir.toString()));
    keys.forEach((key, value) -> command.add(key + "=" + value));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(dir.resolve("worker.log").toFile()));
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    manager.lastHeartbeat = null;
    process = builder.start();
    until(() -> manager.lastHeartbeat != null || !process.isAlive());
    assertThat(process.isAlive()).as(Files.readString(dir.resolve("worker.log"))).isTrue();
  }

  /** Closes the worker or, if it is a process, kills it with SIGKILL. */
  void stop() {
    if (worker != null) {
      worker.close();
      worker = null;
    }
    if (process != null) {
      process.destroyForcibly().onExit().join();
      process = null;
    }
  }

  ContainerManagementProtocol connect(ApplicationAttemptId attempt, int keyId) {
    NMTokenIdentifier id = new NMTokenIdentifier(attempt, node(), "alice", keyId);
    return connect(
        Optional.of(
            Token.newInstance(
                id.getBytes(),
                id.getKind().toString(),
                FakeManager.Secrets.sign(id.getBytes(), keyId),
                "")));
  }

  ContainerManagementProtocol connect(Optional<Token> token) {
    InetSocketAddress address = NetUtils.createSocketAddr(node().toString());
    UserGroupInformation user = UserGroupInformation.createRemoteUser("master");
    token.ifPresent(given -> user.addToken(ConverterUtils.convertFromYarn(given, address)));
    Configuration conf = new Configuration(false);
    ContainerManagementProtocol proxy =
        user.doAs(
            (PrivilegedAction<ContainerManagementProtocol>)
                () ->
                    (ContainerManagementProtocol)
                        YarnRPC.create(conf)
                            .getProxy(ContainerManagementProtocol.class, address, conf));
    proxies.add(proxy);
    return proxy;
  }

  ContainerManagementProtocol connect() {
    return connect(ATTEMPT, manager.keyId);
  }

  /** A container that the test fills in and starts. */
  final class Request {
    ContainerId id = ContainerId.newContainerId(ATTEMPT, ++lastContainer);
    final Map<String, String> environment = new LinkedHashMap<>();
    final Map<String, LocalResource> resources = new HashMap<>();
    final Map<String, ByteBuffer> serviceData = new HashMap<>();
    List<String> commands;
    ByteBuffer tokens;
    int memoryMb = 1024;
    int vcores = 1;
    int gpus;
    int version;
    String user = "alice";
    Set<String> tags = Set.of();
    LogAggregationContext logPatterns;
    int keyId = manager.keyId;
    long rmIdentifier = FakeManager.IDENTIFIER;
    long expiry = Long.MAX_VALUE;
    String host = node().toString();

    Request with(String name, LocalResource resource) {
      resources.put(name, resource);
      return this;
    }

    Request with(Consumer<Request> change) {
      change.accept(this);
      return this;
    }

    StartContainerRequest build() throws IOException {
      ResourceProto size =
          ResourceProto.newBuilder()
              .setMemory(memoryMb)
              .setVirtualCores(vcores)
              .addResourceValueMap(
                  ResourceInformationProto.newBuilder().setKey("yarn.io/gpu").setValue(gpus))
              .build();
      ContainerTokenIdentifier plain =
          new ContainerTokenIdentifier(
              id,
              version,
              host,
              user,
              org.apache.hadoop.yarn.api.records.Resource.newInstance(memoryMb, vcores),
              expiry,
              keyId,
              rmIdentifier,
              Priority.newInstance(7),
              0,
              logPatterns,
              "",
              id.getContainerId() == 1 ? ContainerType.APPLICATION_MASTER : ContainerType.TASK,
              ExecutionType.GUARANTEED,
              0,
              tags);
      ContainerTokenIdentifier grant =
          ContainerTokens.parse(
              (gpus == 0
                      ? plain.getProto()
                      : plain.getProto().toBuilder().setResource(size).build())
                  .toByteArray());
      return StartContainerRequest.newInstance(
          ContainerLaunchContext.newInstance(
              resources,
              environment,
              commands,
              serviceData,
              tokens,
              Map.of(ApplicationAccessType.VIEW_APP, "viewer")),
          Token.newInstance(
              grant.getBytes(),
              grant.getKind().toString(),
              FakeManager.Secrets.sign(grant.getBytes(), keyId),
              host));
    }

    StartContainersResponse send() throws Exception {
      return connect(id.getApplicationAttemptId(), manager.keyId)
          .startContainers(StartContainersRequest.newInstance(List.of(build())));
    }

    ContainerId start() throws Exception {
      assertThat(send().getFailedRequests()).isEmpty();
      return id;
    }

    String refusal() throws Exception {
      return send().getFailedRequests().get(id).deSerialize().toString();
    }

    /** The diagnostics of a start that is accepted, and then cannot be made. */
    String failure() throws Exception {
      ContainerStatus status = run();
      assertThat(status.getExitStatus())
          .as(status.getDiagnostics())
          .isEqualTo(ContainerExitStatus.INVALID);
      return status.getDiagnostics();
    }

    ContainerStatus run() throws Exception {
      return ended(start());
    }

    /** Runs to a successful end, and returns what was printed. */
    String output() throws Exception {
      ContainerStatus status = run();
      assertThat(status.getExitStatus()).as(status.getDiagnostics()).isZero();
      return Files.readString(logDir(id).resolve("prelaunch.out"));
    }
  }

  Request command(String... commands) {
    return new Request().with(request -> request.commands = List.of(commands));
  }

  /** A container that runs this bash script, without YARN's quoting. $T is the test's directory. */
  Request script(String text) throws IOException {
    Path file =
        Files.writeString(
            Files.createTempFile(dir, "script", ".sh"),
            "T=" + dir + "\nawait() { until [ -e $T/$1 ]; do sleep 0.02; done; }\n" + text);
    return command("bash", file.toString());
  }

  static LocalResource resource(Path file, LocalResourceType type) {
    return LocalResource.newInstance(
        URL.fromURI(file.toUri()),
        type,
        LocalResourceVisibility.PRIVATE,
        file.toFile().length(),
        file.toFile().lastModified());
  }

  static LocalResource gated(Path file, LocalResourceType type) {
    LocalResource resource = resource(file, type);
    resource.setResource(URL.newInstance("gated", null, -1, file.toString()));
    return resource;
  }

  ContainerStatus ended(ContainerId id) {
    until(
        () ->
            manager.statuses.containsKey(id)
                && manager.statuses.get(id).getState() == ContainerState.COMPLETE);
    return manager.statuses.get(id);
  }

  void stopContainer(ContainerId id) throws Exception {
    assertThat(
            connect()
                .stopContainers(StopContainersRequest.newInstance(List.of(id)))
                .getSuccessfullyStoppedContainers())
        .containsExactly(id);
  }

  /** Calls the worker's log port, with the token unless it is null. */
  HttpResponse<String> get(String path, String token) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://" + keys.get(Endpoint.WORKER_WEB.key()) + path));
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  NodeHealthStatus health() {
    return manager.lastHeartbeat.getNodeStatus().getNodeHealthStatus();
  }

  Path appDir() {
    return data().worker().resolve("local/usercache/alice/appcache/" + APP);
  }

  Path logDir(ContainerId id) {
    return data()
        .worker()
        .resolve("logs/" + id.getApplicationAttemptId().getApplicationId() + "/" + id);
  }

  Path state(String name) {
    return data().worker().resolve("state").resolve(name);
  }

  /** Waits until a container has written a line to this file in the test's directory. */
  String line(String name) throws IOException {
    Path file = dir.resolve(name);
    until(() -> Files.exists(file) && Files.readString(file).endsWith("\n"));
    return Files.readString(file).strip();
  }

  void touch(String name) throws IOException {
    Files.writeString(dir.resolve(name), "");
  }

  /** An ended process has no command line, even while nobody has collected its exit code. */
  static boolean isRunning(long pid) {
    return ProcessHandle.of(pid).flatMap(handle -> handle.info().command()).isPresent();
  }

  @Override
  public void close() throws IOException {
    proxies.forEach(RPC::stopProxy);
    stop();
    manager.close();
    if (Files.isDirectory(state(""))) {
      Supervisors supervisors = new Supervisors(Settings.load(null, Map.of()), data().worker());
      new WorkerStore(state(""))
          .containers()
          .forEach(
              container -> {
                Supervisor supervisor = supervisors.of(container, dir);
                supervisor.killAll();
                supervisor.cgroup().remove();
              });
    }
  }
}
