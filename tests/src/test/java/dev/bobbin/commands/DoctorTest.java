package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.cli.doctor.Fates;
import dev.bobbin.cli.server.Setup;
import dev.bobbin.gateway.boot.Manager;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.Catalog;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
  private static void write(Path file, String... pairs) throws IOException {
    Files.writeString(
        file,
        Stream.of(pairs)
            .map(
                pair ->
                    "<property><name>%s</name><value>%s</value></property>"
                        .formatted((Object[]) pair.split("=", 2)))
            .collect(Collectors.joining("\n", "<configuration>", "</configuration>")));
  }

  @Test
  void eachSettingOfASiteHasItsFateAndNoValueIsShown(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      Path conf = Files.createDirectory(root.resolve("conf"));
      write(conf.resolve("core-site.xml"), "fs.s3a.secret.key=hush");
      write(
          conf.resolve("capacity-scheduler.xml"),
          "yarn.scheduler.capacity.root.default.capacity=100",
          "yarn.scheduler.capacity.node-locality-delay=40");
      write(
          conf.resolve("yarn-site.xml"),
          "yarn.nodemanager.resource.memory-mb=lots",
          "yarn.resourcemanager.zk-address=localhost:1",
          "yarn.nodemanager.runtime.linux.docker.capabilities=CHOWN",
          "yarn.misspelt=1",
          "bobbin.misspelt=1",
          "bobbin.rpc.handlers=4");
      Files.writeString(conf.resolve("fair-scheduler.xml"), "");

      Result doctor = cluster.bobbin("doctor", "--conf", conf.toString(), "--offline");

      assertThat(doctor.exitCode()).isEqualTo(1);
      assertThat(doctor.out().replaceAll("\n +", " ").lines())
          .contains(
              "kept: managers read it yarn.scheduler.capacity.root.default.capacity",
              "kept: workers read it yarn.nodemanager.resource.memory-mb",
              "kept: it is Bobbin's own bobbin.rpc.handlers",
              "ignored: it has no effect in Bobbin bobbin.misspelt yarn.misspelt yarn.scheduler.capacity.node-locality-delay")
          .anyMatch(line -> line.matches("passed: .* fs.s3a.secret.key"))
          .anyMatch(
              line -> line.matches("replaced: .*without ZooKeeper yarn.resourcemanager.zk-address"))
          .anyMatch(line -> line.matches("lost: .*privileges.*docker.capabilities"))
          .anyMatch(line -> line.matches("ignored: .*other scheduler the file fair-scheduler.xml"))
          .anyMatch(line -> line.matches("FAIL .*memory-mb is \"lots\".*"))
          .anyMatch(
              line ->
                  line.matches("differs: .*scheduler.monitor.enable: containers are preempted.*"))
          .noneMatch(line -> line.contains("hush"));
      assertThat(cluster.data().root()).doesNotExist();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NM.aux-services=shuffle;NM.aux-services.shuffle.class=a.Missing | a.Missing
          NM.aux-services=timeline_collector;yarn.resourcemanager.hostname=192.0.2.1 |
          yarn.http.policy=HTTP_ONLY;yarn.resourcemanager.bind-host=0.0.0.0 | must be HTTPS_ONLY or unset
          yarn.log-aggregation-enable=true;yarn.log-aggregation.file-formats=Parquet | file-formats
          yarn.acl.enable=0;yarn.resourcemanager.address=hdfs://localhost:8032 |
          """)
  void theCheckOfAStartFailsOnlyWhereTheStartWould(String site, String cause, @TempDir Path root)
      throws IOException {
    write(root.resolve("yarn-site.xml"), site.replace("NM", "yarn.nodemanager").split(";", -1));
    ThrowingCallable check = () -> new Setup(root.toString(), Map.of()).checkUp(new DataDir(root));

    if (cause == null) {
      assertThatCode(check).doesNotThrowAnyException();
    } else {
      assertThatThrownBy(check).hasMessageContaining(cause);
    }
  }

  /** Holds the doctor's table to what running servers really ask for. */
  @Test
  void theSettingsCalledKeptAreThoseThatServersRead(@TempDir Path root) throws Exception {
    int port = Host.freePorts();
    Map<String, String> site =
        new HashMap<>(
            Map.of(
                "yarn.log-aggregation-enable",
                "true",
                "yarn.nodemanager.remote-app-log-dir",
                root + "/remote",
                "mapreduce.shuffle.port",
                Integer.toString(port)));
    for (Endpoint endpoint : Endpoint.values()) {
      site.put(endpoint.key(), "localhost:" + ++port);
    }
    Settings settings = Settings.load(null, site);
    DataDir data = new DataDir(root);
    Manager manager = Manager.start(settings, data);
    try (manager) {
      Worker.start(settings, data, root.resolve("conf"), root).close();
    }

    Map<String, String> yarns = new YarnConfiguration().getValByRegex("^yarn\\.");
    List<String> unread = settings.with(yarns).unread("yarn.");
    Fates fates = new Fates();
    Map<Boolean, List<String>> kept =
        yarns.keySet().stream()
            .collect(Collectors.partitioningBy(key -> fates.of(key).kind() == Fates.Kind.KEPT));
    assertThat(kept.get(false))
        .filteredOn(key -> !unread.contains(key))
        .as("read, but not called kept")
        .isEmpty();
    // These are read only under Kerberos, TLS or high availability, or with a name for their %s.
    assertThat(kept.get(true))
        .filteredOn(unread::contains)
        .as("called kept, but not read")
        .allMatch(key -> key.matches(".*(keytab|principal|https|\\.ha\\.|%s).*"));

    Map<String, String> declared = new HashMap<>();
    for (Catalog readers : Catalog.values()) {
      readers.settings().forEach(setting -> declared.put(setting.key(), ""));
    }
    // These are read by the command, or only where another setting calls for them.
    assertThat(settings.with(declared).unread(""))
        .as("declared, but not read")
        .allMatch(
            key ->
                key.matches(
                    "bobbin.host|.*(keytab|principal|store.location|\\.ha\\.|NAME|db.password|\\.fair\\.).*"));
  }
}
