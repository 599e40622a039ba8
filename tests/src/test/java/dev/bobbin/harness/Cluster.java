package dev.bobbin.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Splitter;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.SiteFiles;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.cgroup.Cgroup;
import dev.bobbin.worker.store.WorkerStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.awaitility.core.ConditionFactory;

/**
 * Runs the built distribution as separate processes, on free ports, inside one temporary directory.
 * Closing it ends every process that it started, and their containers.
 */
public final class Cluster implements AutoCloseable {
  /** The bound on every wait. Only a failing test reaches it. */
  public static final Duration PATIENCE = Duration.ofMinutes(3);

  /**
   * For JVMs that live for seconds, too short to repay the optimising compiler or the verifier.
   * Huge pages save them page faults. A kernel without those would draw a warning into the output.
   */
  public static final String QUICK_START =
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
          + " -XX:+UseTransparentHugePages -XX:-PrintWarnings";

  private static final Pattern EXPORT = Pattern.compile("export (\\w+)='(.*)'");

  private final Path root;
  private final Map<String, String> settings = new TreeMap<>();
  private final Map<String, String> variables = new TreeMap<>();
  private final List<Child> children = new ArrayList<>();
  private final List<YarnClient> clients = new ArrayList<>();
  private Map<String, String> exports = Map.of();
  private final List<String> prefix = new ArrayList<>();

  /** Takes an empty directory, such as a {@code @TempDir}. */
  public Cluster(Path root) throws IOException {
    this.root = root.toRealPath();
    Files.createDirectories(root.resolve("output"));
    for (Endpoint endpoint : Endpoint.values()) {
      set(endpoint.key(), "localhost:0");
    }
    // Tests name users who have no account here.
    set(WorkerKeys.SHARED_ACCOUNT.key(), System.getProperty("user.name"));
    // What fits must not depend on the machine that runs the tests.
    set("yarn.nodemanager.resource.memory-mb", "16384");
    set("yarn.nodemanager.resource.cpu-vcores", "16");
  }

  public static ConditionFactory patiently() {
    return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(50));
  }

  /** The working directory of every process. */
  public Path root() {
    return root;
  }

  /** The data directory, which processes get as {@code BOBBIN_DATA}. */
  public DataDir data() {
    return new DataDir(root.resolve("data"));
  }

  /** Adds a {@code -D} setting for servers started from now on. */
  public Cluster set(String key, String value) {
    settings.put(key, value);
    return this;
  }

  /** Adds a variable for every process started from now on. */
  public Cluster export(String name, String value) {
    variables.put(name, value);
    return this;
  }

  /**
   * Gives every later process a network of its own with only loopback, for programs that listen on
   * all addresses. This JVM cannot reach them. False if this machine does not allow that.
   */
  public boolean enterOwnNetwork() throws IOException {
    Child holder =
        start(
            List.of(
                "unshare",
                "--net",
                "sh",
                "-c",
                "ip link set lo up && echo made && exec sleep 3600"),
            Map.of());
    patiently().until(() -> holder.out().contains("made") || !holder.isAlive());
    through(List.of("nsenter", "--net", "--target", Long.toString(holder.pid())));
    return holder.isAlive();
  }

  /** Starts every later process through this command too. */
  public void through(List<String> command) {
    prefix.addAll(command);
  }

  /** Starts {@code bobbin up} and waits until it is ready. */
  public Child up(String... options) throws IOException {
    return startServer("up", options).awaitReady();
  }

  public Child manager(String... options) throws IOException {
    return startServer("manager", options).awaitReady();
  }

  public Child worker(String... options) throws IOException {
    return startServer("worker", options).awaitReady();
  }

  /** Starts a server without waiting. A {@code -D} among the options wins over {@link #set}. */
  public Child startServer(String role, String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(role));
    settings.forEach((key, value) -> arguments.add("-D" + key + "=" + value));
    arguments.addAll(List.of(options));
    return startBobbin(arguments.toArray(String[]::new));
  }

  /** Starts a server that has ended again, as before, and waits until it is ready. */
  public Child restart(Child server) throws IOException {
    return launch(server.builder()).awaitReady();
  }

  /** Runs a {@code bobbin} command to its end. */
  public Result bobbin(String... arguments) throws IOException, InterruptedException {
    return startBobbin(arguments).finish();
  }

  public Child startBobbin(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(Distribution.BOBBIN.toString()));
    command.addAll(List.of(arguments));
    return start(command, Map.of());
  }

  /** Starts any program. Of Hadoop's and Bobbin's variables it inherits none. */
  public Child start(List<String> command, Map<String, String> environment) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.concat(prefix.stream(), command.stream()).toList())
            .directory(root.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("(HADOOP|YARN|BOBBIN|SPARK)_.*"));
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("BOBBIN_DATA", data().root().toString());
    // A killed server leaves its unpacked native libraries in the temporary directory.
    Path scratch = root.resolve("output");
    String tmpdir = scratch.toString().contains(" ") ? "" : " -Djava.io.tmpdir=" + scratch;
    builder.environment().put("BOBBIN_OPTS", QUICK_START.replace(" -XX:+UseSerialGC", "") + tmpdir);
    builder.environment().putAll(variables);
    builder.environment().putAll(environment);
    return launch(builder);
  }

  /** Starts a stock client's main class as after {@code eval "$(bobbin env)"}. */
  public Child startClient(String classPath, String... mainClassAndArguments)
      throws IOException, InterruptedException {
    return startJava(env(), classPath, mainClassAndArguments);
  }

  /** Starts a JVM with {@code HADOOP_CONF_DIR} and {@code HADOOP_CLASSPATH} on its class path. */
  public Child startJava(Map<String, String> environment, String classPath, String... arguments)
      throws IOException {
    String fullClassPath =
        Stream.of(
                environment.get("HADOOP_CONF_DIR"), classPath, environment.get("HADOOP_CLASSPATH"))
            .filter(Objects::nonNull)
            .collect(Collectors.joining(":"));
    String java = System.getProperty("java.home") + "/bin/java";
    List<String> command = new ArrayList<>(List.of(java, "-cp", fullClassPath));
    command.addAll(Splitter.on(' ').splitToList(QUICK_START));
    command.addAll(List.of(arguments));
    return start(command, environment);
  }

  /** What {@code bobbin env} exports. The first call's options hold for all later ones. */
  public Map<String, String> env(String... options) throws IOException, InterruptedException {
    if (exports.isEmpty()) {
      String[] arguments =
          Stream.concat(Stream.of("env"), Stream.of(options)).toArray(String[]::new);
      exports =
          EXPORT
              .matcher(bobbin(arguments).assertSuccess().out())
              .results()
              .collect(
                  Collectors.toUnmodifiableMap(
                      m -> m.group(1), m -> m.group(2).replace("'\\''", "'")));
    }
    return exports;
  }

  /** Gives clients this configuration, in place of what {@code bobbin env} would. */
  public void useClientConf(Path directory) {
    exports = Map.of("HADOOP_CONF_DIR", directory.toString());
  }

  /** The configuration that the manager wrote for clients. */
  public YarnConfiguration conf() {
    YarnConfiguration conf = new YarnConfiguration();
    for (String site : List.of("core", "hdfs", "mapred", "yarn")) {
      SiteFiles.read(data().clientConf().resolve(site + "-site.xml")).forEach(conf::set);
    }
    return conf;
  }

  /** The cluster's owner, with the token. */
  public UserGroupInformation owner() throws IOException {
    UserGroupInformation owner =
        UserGroupInformation.createRemoteUser(System.getProperty("user.name"));
    owner.addCredentials(Credentials.readTokenStorageFile(data().clientToken().toFile(), conf()));
    return owner;
  }

  /** The value of {@code BOBBIN_TOKEN}. */
  public String bearerToken() throws IOException {
    Token<?> token = owner().getTokens().iterator().next();
    return token.encodeToUrlString();
  }

  /** A started stock client that acts as the owner. */
  public YarnClient yarn() throws IOException {
    return yarn(owner());
  }

  public YarnClient yarn(UserGroupInformation user) {
    YarnConfiguration conf = conf();
    conf.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS, 20_000);
    // The timeline reader's client needs Jersey, which this JVM does not have.
    conf.setBoolean(YarnConfiguration.TIMELINE_SERVICE_ENABLED, false);
    YarnClient client = YarnClient.createYarnClient();
    clients.add(client);
    client.init(conf);
    return user.doAs(
        (PrivilegedAction<YarnClient>)
            () -> {
              client.start();
              return client;
            });
  }

  /**
   * Every live process that was started here, directly or not. Containers and embedded clusters
   * leave the process tree, but their environment still names this cluster's directory.
   */
  public List<ProcessHandle> processes() {
    return ProcessHandle.allProcesses().filter(this::startedHere).toList();
  }

  /** Kills every process that was started here, containers included. */
  public void endProcesses() {
    patiently()
        .until(
            () -> {
              List<ProcessHandle> left = processes();
              left.forEach(ProcessHandle::destroyForcibly);
              return left.isEmpty();
            });
  }

  @Override
  public void close() {
    // Surefire keeps this with the test's report.
    children.forEach(child -> System.out.println("=== " + child));
    endProcesses();
    removeCgroups();
    // Last, so that a client that fails to stop leaves no process behind.
    clients.forEach(YarnClient::stop);
  }

  /** A worker that is killed leaves its containers' cgroups to the next one. */
  private void removeCgroups() {
    try (Stream<Path> states =
        Files.find(root, 4, (path, attributes) -> path.endsWith("worker/state"))) {
      for (Path state : states.toList()) {
        new WorkerStore(state)
            .containers()
            .forEach(container -> new Cgroup(container.cgroup()).remove());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Child launch(ProcessBuilder builder) throws IOException {
    Child child = new Child(builder, root.resolve("output"));
    children.add(child);
    return child;
  }

  private boolean startedHere(ProcessHandle process) {
    try {
      byte[] environment = Files.readAllBytes(Path.of("/proc/" + process.pid(), "environ"));
      return new String(environment, UTF_8).contains("=" + root + "/");
    } catch (IOException goneOrNotOurs) {
      return false;
    }
  }
}
