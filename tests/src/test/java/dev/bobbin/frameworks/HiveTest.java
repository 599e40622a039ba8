package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class HiveTest {
  private static final Path HIVE = Jobs.MODULES.resolve("hive/target/jars");
  private static final Path TEZ = Jobs.MODULES.resolve("tez/target/jars");
  private static final String OPENS =
      Stream.of("lang", "net", "nio", "util", "util.concurrent", "util.concurrent.atomic")
          .map(name -> "--add-opens=java.base/java." + name + "=ALL-UNNAMED")
          .collect(Collectors.joining(" "));

  @Test
  void aJoinRunsOnTez(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      cluster.up();
      Files.writeString(
          Files.createDirectory(root.resolve("people")).resolve("rows"), "1,ann\n2,bob\n3,eve\n");
      Files.writeString(
          Files.createDirectory(root.resolve("orders")).resolve("rows"), "1,10\n2,5\n1,7\n4,1\n");
      String table =
          "CREATE EXTERNAL TABLE %s (%s) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'file://%s/%1$s';";
      List<String> command = new ArrayList<>(Splitter.on(' ').splitToList(OPENS));
      command.addAll(
          List.of(
              "-Djava.io.tmpdir=" + root,
              "-Duser.home=" + root,
              "org.apache.hadoop.hive.cli.CliDriver"));
      for (String setting :
          List.of(
              "hive.execution.engine=tez",
              "hive.auto.convert.join=false",
              // Hadoop 3.5.0 no longer brings this, which Hive's tasks count on.
              "hive.aux.jars.path=" + HIVE.resolve("commons-collections-3.2.2.jar").toUri(),
              "hive.exec.scratchdir=" + root + "/scratch",
              "hive.user.install.directory=" + root + "/jars",
              "hive.metastore.warehouse.dir=" + root + "/warehouse",
              "hive.metastore.schema.verification=false",
              "datanucleus.schema.autoCreateAll=true",
              "hive.scheduled.queries.executor.enabled=false",
              "hive.materializedview.rewriting=false",
              "hive.stats.autogather=false",
              "tez.lib.uris=" + TEZ.toUri(),
              "tez.use.cluster.hadoop-libs=true",
              "tez.am.launch.cmd-opts=" + Cluster.QUICK_START + " " + OPENS,
              "hive.tez.java.opts=" + Cluster.QUICK_START + " " + OPENS,
              "hive.tez.container.size=1024",
              "tez.am.sleep.time.before.exit.millis=0")) {
        command.addAll(List.of("--hiveconf", setting));
      }
      command.addAll(
          List.of(
              "-e",
              table.formatted("people", "id INT, name STRING", root)
                  + table.formatted("orders", "person INT, amount INT", root)
                  + "SELECT name, SUM(amount) FROM people JOIN orders ON id = person GROUP BY name ORDER BY name;"));
      Result hive =
          cluster
              .startClient(
                  String.join(":", Distribution.HADOOP_CLASS_PATH, TEZ + "/*", HIVE + "/*"),
                  command.toArray(String[]::new))
              .finish()
              .assertSuccess();
      assertThat(hive.lines()).endsWith("ann\t17", "bob\t5");
      jobs.assertSucceededAndCleanedUp("TEZ");
    }
  }
}
