package dev.bobbin.frameworks;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;

/** A stock NameNode and DataNode on loopback. They end with the cluster that started them. */
final class Hdfs {
  private static final String CLASS_PATH = Jobs.MODULES.resolve("hdfs/target/jars") + "/*";
  private static final String NAME_NODE = "org.apache.hadoop.hdfs.server.namenode.NameNode";
  private static final String DATA_NODE = "org.apache.hadoop.hdfs.server.datanode.DataNode";

  private final Cluster cluster;
  private final Path conf;

  final Child nameNode;

  Hdfs(Cluster cluster) throws IOException, InterruptedException {
    this(cluster, Map.of());
  }

  Hdfs(Cluster cluster, Map<String, String> settings) throws IOException, InterruptedException {
    this.cluster = cluster;
    conf = Files.createDirectories(cluster.root().resolve("hdfs/conf"));

    Configuration core = new Configuration(false);
    core.set("fs.defaultFS", "hdfs://127.0.0.1:0");
    core.set("hadoop.tmp.dir", cluster.root() + "/hdfs/data");
    Configuration site = new Configuration(false);
    for (String key :
        List.of(
            "namenode.http-address",
            "datanode.address",
            "datanode.ipc.address",
            "datanode.http.address")) {
      site.set("dfs." + key, "127.0.0.1:0");
    }
    site.set("dfs.datanode.hostname", "localhost");
    site.set("dfs.replication", "1");
    settings.forEach((key, value) -> (key.startsWith("hadoop.") ? core : site).set(key, value));
    write(core, "core-site.xml");
    write(site, "hdfs-site.xml");
    Files.writeString(
        conf.resolve("log4j.properties"),
        """
        log4j.rootLogger=INFO,console
        log4j.appender.console=org.apache.log4j.ConsoleAppender
        log4j.appender.console.target=System.err
        log4j.appender.console.layout=org.apache.log4j.SimpleLayout
        """);

    // The servers insist on their web pages, which are not in the jar.
    for (String pages : List.of("hdfs", "datanode", "static")) {
      Files.createDirectories(conf.resolve("webapps/" + pages));
    }

    start(NAME_NODE, "-format").finish().assertSuccess();
    nameNode = start(NAME_NODE).awaitOutput("Starting services required for active state");
    String port =
        Pattern.compile("RPC up at: \\S+:(\\d+)")
            .matcher(nameNode.err())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    core.set("fs.defaultFS", "hdfs://127.0.0.1:" + port);
    write(core, "core-site.xml");
    start(DATA_NODE).awaitOutput("successfully registered with NN");
    nameNode.awaitOutput("Adding new storage ID");
  }

  /** A site's configuration directory, which names this file system as the default. */
  Path conf() {
    return conf;
  }

  /** Runs {@code hadoop fs}. */
  Result shell(String... arguments) throws IOException, InterruptedException {
    return start(
            Stream.concat(Stream.of("org.apache.hadoop.fs.FsShell"), Stream.of(arguments))
                .toArray(String[]::new))
        .finish()
        .assertSuccess();
  }

  private Child start(String... arguments) throws IOException {
    return cluster.startJava(
        Map.of("HADOOP_CONF_DIR", conf.toString()),
        CLASS_PATH,
        Stream.concat(Stream.of("-Djava.io.tmpdir=" + cluster.root()), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private void write(Configuration site, String name) throws IOException {
    try (OutputStream out = Files.newOutputStream(conf.resolve(name))) {
      site.writeXml(out);
    }
  }
}
