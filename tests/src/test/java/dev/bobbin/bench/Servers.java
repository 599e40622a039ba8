package dev.bobbin.bench;

import com.google.common.collect.Maps;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Load;
import dev.bobbin.bench.load.Managers;
import dev.bobbin.cluster.Databases;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Postgres;
import dev.bobbin.persistence.Database;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** One contender's processes, on one configuration that both kinds read. */
final class Servers implements AutoCloseable {
  static final String HEAP = "-Xmx4g";
  private static final String STOCK_CLASS_PATH =
      Distribution.CHECKOUT.resolve("tests/yarn/target/jars") + "/*";

  final Contender contender;
  final Cluster cluster;
  final YarnConfiguration conf = new YarnConfiguration();
  final List<Child> processes = new ArrayList<>();
  private final Map<String, String> site = new TreeMap<>();
  private final Path directory;
  private final String names;
  private ApplicationClientProtocol client;
  private List<String> auth = List.of("--auth", "simple");
  private Managers several;

  Servers(Contender contender, Path parent) throws IOException {
    this.contender = contender;
    cluster = new Cluster(Files.createTempDirectory(parent, "run"));
    directory = Files.createDirectories(cluster.root().resolve("conf"));
    cluster.useClientConf(directory);
    // Neither side may wait for a name server to say that it does not know a simulated node.
    Path hosts =
        Files.writeString(
            cluster.root().resolve("hosts"),
            "127.0.0.1 localhost " + Files.readString(Path.of("/proc/sys/kernel/hostname")));
    names = "-Djdk.net.hosts.file=" + hosts;
    int port = Host.freePorts();
    for (Endpoint endpoint : Endpoint.values()) {
      set(endpoint.key(), "127.0.0.1:" + port++);
    }
    set("yarn.resourcemanager.connect.retry-interval.ms", "20");
    set("ipc.client.connect.max.retries", "0");
    set("yarn.scheduler.maximum-allocation-mb", "1048576");
    set("yarn.scheduler.capacity.maximum-applications", "100000");
    if (contender == Contender.BOBBIN) {
      // Stock YARN, too, runs everything as the worker's account.
      set(WorkerKeys.SHARED_ACCOUNT.key(), System.getProperty("user.name"));
    } else {
      set(YarnConfiguration.NM_LOCALIZER_ADDRESS, "127.0.0.1:0");
      set("hadoop.tmp.dir", cluster.root() + "/stock");
      set("yarn.nodemanager.log-dirs", cluster.root() + "/logs");
      set("yarn.nodemanager.disk-health-checker.enable", "false");
      set("yarn.nodemanager.vmem-check-enabled", "false");
      set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
      queues(Map.of("default", 100));
      // As shipped, it logs several lines for every container.
      Files.writeString(
          directory.resolve("log4j.properties"),
          """
          log4j.rootLogger=WARN,console
          log4j.appender.console=org.apache.log4j.ConsoleAppender
          log4j.appender.console.layout=org.apache.log4j.SimpleLayout
          """);
    }
    contender.settings.forEach(this::set);
  }

  void set(String key, String value) {
    site.put(key, value);
    conf.set(key, value);
  }

  /** Bobbin's default, where the other loads name their users. Call before the start. */
  void useTokens() {
    auth = List.of();
  }

  void prepare(Load load) throws IOException {
    if (load.mixed()) {
      queues(Maps.toMap(load.queues(), queue -> 100 / load.queues().size()));
    }
    racks(load.nodes());
  }

  void racks(int nodes) throws IOException {
    Path racks =
        Files.write(
            directory.resolve("racks"),
            IntStream.range(0, nodes)
                .mapToObj(node -> Load.host(node) + " " + Load.rack(node))
                .toList());
    set("net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping");
    set("net.topology.table.file.name", racks.toString());
  }

  Generator generator(boolean sampling) throws IOException {
    return new Generator(
        several != null
            ? several
            : new Managers(
                List.of(address(Endpoint.TRACKER)),
                List.of(address(Endpoint.MASTER)),
                List.of(address(Endpoint.CLIENT))),
        contender == Contender.BOBBIN,
        sampling);
  }

  /** The body of a reply, which must be 200. */
  byte[] get(String target) throws IOException {
    HttpCall.Answer answer =
        new HttpCall("GET", target, Map.of("Accept", "application/json"), null)
            .sendTo(conf.get(Endpoint.WEB.key()));
    if (!answer.isOk()) {
      throw new IOException(target + " gave " + answer.status + " " + answer.text());
    }
    return answer.body;
  }

  /** Of Bobbin's SQLite file, indexes included. */
  long storedBytes() {
    try (Database database = Database.sqliteReadOnly(Databases.sqliteFile(cluster.data()))) {
      return database
          .read(
              sql ->
                  sql.query(
                      "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                      row -> row.getLong(1)))
          .get(0);
    }
  }

  /** Returns when the manager answers clients. */
  void startManager() throws Exception {
    start("manager", "resourcemanager.ResourceManager");
  }

  /** Bobbin's worker is part of {@code up}. Stock's comes with {@link #addStockWorker}. */
  void startUp() throws Exception {
    start("up", "resourcemanager.ResourceManager");
  }

  void addStockWorker() throws Exception {
    if (contender != Contender.BOBBIN) {
      startStock("nodemanager.NodeManager");
      Cluster.patiently()
          .until(
              () ->
                  client
                          .getClusterMetrics(GetClusterMetricsRequest.newInstance())
                          .getClusterMetrics()
                          .getNumActiveNodeManagers()
                      == 1);
    }
  }

  /** Three of Bobbin's managers on PostgreSQL. */
  void startThreeManagers(Postgres postgres) throws Exception {
    List<Integer> ports = Stream.generate(Host::freePorts).limit(3).toList();
    Path deployment = cluster.root().resolve("deployment");
    cluster
        .start(
            List.of(
                Distribution.BOBBIN.toString(),
                "init",
                deployment.toString(),
                "--db",
                postgres.newDatabase(),
                "--managers",
                ports.stream().map(port -> "127.0.0.1:" + port).collect(Collectors.joining(","))),
            Map.of("PGPASSWORD", postgres.password))
        .finish()
        .assertSuccess();
    for (String id : List.of("rm1", "rm2", "rm3")) {
      List<String> command =
          new ArrayList<>(
              List.of(
                  Distribution.BOBBIN.toString(),
                  "manager",
                  "--auth",
                  "simple",
                  "--host",
                  id,
                  "--conf",
                  deployment + "/manager",
                  "--data",
                  cluster.root() + "/" + id));
      site.keySet().stream()
          .filter(key -> key.startsWith("net."))
          .forEach(key -> command.add("-D" + key + "=" + site.get(key)));
      processes.add(cluster.start(command, Map.of("BOBBIN_OPTS", bobbinOptions())));
    }
    processes.forEach(Child::awaitReady);
    conf.set(Endpoint.CLIENT.key(), "127.0.0.1:" + (ports.get(0) + 2));
    client = ClientRMProxy.createRMProxy(conf, ApplicationClientProtocol.class);
    conf.set(Endpoint.WEB.key(), "127.0.0.1:" + (ports.get(0) + 8088 - 8030));
    IntFunction<List<InetSocketAddress>> at =
        offset ->
            ports.stream()
                .map(port -> new InetSocketAddress(InetAddress.getLoopbackAddress(), port + offset))
                .toList();
    several = new Managers(at.apply(1), at.apply(0), at.apply(2));
  }

  /** After a full collection. */
  double liveHeapMb() throws Exception {
    String histogram =
        cluster
            .start(
                List.of(
                    System.getProperty("java.home") + "/bin/jcmd",
                    String.valueOf(processes.get(0).pid()),
                    "GC.class_histogram"),
                Map.of())
            .finish()
            .assertSuccess()
            .out()
            .strip();
    return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1)) / 1048576.0;
  }

  ApplicationClientProtocol client() {
    return client;
  }

  InetSocketAddress address(Endpoint endpoint) {
    return NetUtils.createSocketAddr(conf.get(endpoint.key()));
  }

  long cpuMicros() {
    return processes.stream()
        .mapToLong(
            child ->
                ProcessHandle.of(child.pid())
                        .orElseThrow()
                        .info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .toNanos()
                    / 1000)
        .sum();
  }

  double rssMb() throws IOException {
    long kb = 0;
    for (Child child : processes) {
      kb +=
          Files.readAllLines(Path.of("/proc/" + child.pid(), "status")).stream()
              .filter(line -> line.startsWith("VmRSS:"))
              .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
              .sum();
    }
    return kb / 1024.0;
  }

  @Override
  public void close() throws IOException {
    cluster.close();
    MoreFiles.deleteRecursively(cluster.root(), RecursiveDeleteOption.ALLOW_INSECURE);
  }

  private void start(String command, String stockClass) throws Exception {
    write("yarn-site.xml", key -> !key.startsWith("yarn.scheduler.capacity."));
    write("capacity-scheduler.xml", key -> key.startsWith("yarn.scheduler.capacity."));
    if (contender == Contender.BOBBIN) {
      processes.add(
          cluster.start(
              Stream.concat(
                      Stream.of(
                          Distribution.BOBBIN.toString(), command, "--conf", directory.toString()),
                      auth.stream())
                  .toList(),
              Map.of("BOBBIN_OPTS", bobbinOptions())));
      processes.get(0).awaitReady();
    } else {
      startStock(stockClass);
    }
    UserGroupInformation user =
        auth.isEmpty() && contender == Contender.BOBBIN
            ? cluster.owner()
            : UserGroupInformation.getCurrentUser();
    client =
        user.doAs(
            (PrivilegedExceptionAction<ApplicationClientProtocol>)
                () -> ClientRMProxy.createRMProxy(conf, ApplicationClientProtocol.class));
    client.getClusterMetrics(GetClusterMetricsRequest.newInstance());
  }

  /** The launcher's own flags, and those of whoever runs the benchmark, such as a profiler's. */
  private String bobbinOptions() {
    return "%s %s -Djava.io.tmpdir=%s %s"
        .formatted(HEAP, names, cluster.root(), System.getenv().getOrDefault("BOBBIN_OPTS", ""))
        .strip();
  }

  private void startStock(String server) throws IOException {
    processes.add(
        cluster.start(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                HEAP,
                names,
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + cluster.root(),
                "-cp",
                directory + ":" + STOCK_CLASS_PATH,
                "org.apache.hadoop.yarn.server." + server),
            Map.of()));
  }

  void queues(Map<String, Integer> percents) {
    set("yarn.scheduler.capacity.root.queues", String.join(",", percents.keySet()));
    for (String name : percents.keySet()) {
      set("yarn.scheduler.capacity.root." + name + ".capacity", String.valueOf(percents.get(name)));
      set("yarn.scheduler.capacity.root." + name + ".user-limit-factor", "-1");
    }
  }

  private void write(String file, Predicate<String> included) throws IOException {
    Configuration part = new Configuration(false);
    site.keySet().stream().filter(included).forEach(key -> part.set(key, site.get(key)));
    if (part.size() > 0) {
      try (OutputStream out = Files.newOutputStream(directory.resolve(file))) {
        part.writeXml(out);
      }
    }
  }
}
