package dev.bobbin.peer;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Host;
import dev.bobbin.settings.Endpoint;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Hadoop's own servers, on loopback. */
final class Stock {
  private static final String CLASS_PATH =
      Distribution.CHECKOUT.resolve("tests/yarn/target/jars") + "/*";

  private Stock() {}

  /**
   * Writes {@code yarn-site.xml} into the directory, and gives the ResourceManager's HTTP address.
   */
  static String start(Cluster cluster, Path conf, Map<String, String> settings, String... servers)
      throws IOException {
    Configuration site = new Configuration(false);
    Stream.concat(
            Arrays.stream(Endpoint.values()).map(Endpoint::key),
            Stream.of(YarnConfiguration.NM_LOCALIZER_ADDRESS))
        .forEach(key -> site.set(key, "127.0.0.1:0"));
    int port = Host.freePorts();
    site.set(Endpoint.WEB.key(), "127.0.0.1:" + port);
    site.set(Endpoint.TRACKER.key(), "127.0.0.1:" + (port + 1));
    site.set("hadoop.tmp.dir", cluster.root() + "/stock/data");
    site.set("yarn.nodemanager.log-dirs", cluster.root() + "/stock/logs");
    site.set("yarn.nodemanager.disk-health-checker.enable", "false");
    site.set("yarn.resourcemanager.connect.retry-interval.ms", "200");
    settings.forEach(site::set);
    try (OutputStream out =
        Files.newOutputStream(Files.createDirectories(conf).resolve("yarn-site.xml"))) {
      site.writeXml(out);
    }
    for (String server : servers) {
      cluster.startJava(
          Map.of("HADOOP_CONF_DIR", conf.toString()),
          CLASS_PATH,
          "--add-opens=java.base/java.lang=ALL-UNNAMED",
          "-Djava.io.tmpdir=" + cluster.root(),
          "org.apache.hadoop.yarn.server." + server);
    }
    return site.get(Endpoint.WEB.key());
  }
}
