package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.os.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster that root runs for the account daemon, which every Linux system has. */
class IsolationTest {
  private static final Account DAEMON = new Account("daemon", 1, 1);

  @Test
  void aUsersJobsRunInThatUsersAccountAndReadNoSecret(@TempDir Path root) throws Exception {
    assumeTrue(Account.OWN.uid() == 0, "Only root can switch accounts.");
    assumeTrue(
        DAEMON.command(List.of("test", "-r", Jobs.JAR)).start().waitFor() == 0,
        "Other accounts cannot read this checkout.");
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxrwxrwx"));
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.set("yarn.resource-types", "yarn.io/gpu");
      cluster.set("yarn.nodemanager.resource-type.yarn.io/gpu", "8");
      cluster.set(WorkerKeys.SHARED_ACCOUNT.key(), "").up();
      Path home = homeWithToken(cluster);
      String token = home + "/token";

      String everyFile;
      try (Stream<Path> files = Files.walk(cluster.data().root())) {
        everyFile =
            files.filter(Files::isRegularFile).map(Path::toString).collect(Collectors.joining(" "));
      }
      Result look =
          cluster
              .bobbin(
                  "run",
                  "--token",
                  token,
                  "sh",
                  "-c",
                  "id -un; for f in $0; do [ -r $f ] && echo $f; done; true",
                  everyFile)
              .assertSuccess();
      assertThat(look.lines().get(0)).endsWith("daemon");
      assertThat(look.lines().stream().skip(1))
          .isNotEmpty()
          .allMatch(line -> line.contains("/conf/"));

      List<String> client = new ArrayList<>(DAEMON.prefix());
      String conf = cluster.data().worker() + "/conf";
      client.addAll(
          List.of(
              System.getProperty("java.home") + "/bin/java",
              "-XX:TieredStopAtLevel=1",
              "-cp",
              String.join(":", conf, Distribution.HADOOP_CLASS_PATH, Jobs.JAR),
              "dev.bobbin.jobs.MapReduceWordCount",
              words.directory().toString(),
              home + "/counts",
              root + "/no-gate"));
      cluster.start(client, Map.of("HADOOP_TOKEN_FILE_LOCATION", token)).finish().assertSuccess();
      words.assertCountedIn(home.resolve("counts"), Jobs.MAPREDUCE_PARTS);
      assertThat(FileTrees.owner(home.resolve("counts/part-r-00000"))).isEqualTo(DAEMON.uid());
      jobs.assertSucceededAndCleanedUp("BOBBIN", "MAPREDUCE");

      assertThat(List.of(devicesOfAMaster(cluster, 1), devicesOfAMaster(cluster, 2)))
          .containsExactly("0\n", "1,2\n");
    }
  }

  @Test
  void sparksShuffleServiceServesWithoutTheWorkersRightsAndOutlivesItsOwnDeath(@TempDir Path root)
      throws Exception {
    assumeTrue(Account.OWN.uid() == 0, "Only root can switch accounts.");
    assumeTrue(
        DAEMON.command(List.of("test", "-r", Jobs.JAR)).start().waitFor() == 0,
        "Other accounts cannot read this checkout.");
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxrwxrwx"));
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      assumeTrue(cluster.enterOwnNetwork(), "The service listens on all addresses.");
      String service = WorkerKeys.AUX_SERVICES + ".spark_shuffle";
      cluster
          .set(WorkerKeys.AUX_SERVICES.key(), "mapreduce_shuffle,spark_shuffle")
          .set(service + ".class", "org.apache.spark.network.yarn.YarnShuffleService")
          .set(service + ".classpath", Jobs.MODULES.resolve("shuffle/target/jars") + "/*")
          .set(WorkerKeys.SHARED_ACCOUNT.key(), "");
      Child up = cluster.up();
      Words words = new Words(root);
      Path gate = Files.createDirectory(root.resolve("gate"));
      Files.setPosixFilePermissions(gate, PosixFilePermissions.fromString("rwxrwxrwx"));
      Path home = homeWithToken(cluster);
      Path counts = home.resolve("counts");
      cluster.env("--conf", cluster.data().worker() + "/conf", "--token", home + "/token");
      cluster.through(DAEMON.prefix());
      Child spark =
          jobs.spark(
              "cluster",
              words.directory(),
              counts,
              gate,
              Jobs.SPARK_IN_PLACE,
              "spark.executor.instances=1",
              "spark.shuffle.service.enabled=true",
              "spark.yarn.stagingDir=" + home,
              "spark.yarn.maxAppAttempts=1");
      Cluster.patiently().until(() -> !Jobs.list(gate).isEmpty() || !spark.isAlive());

      ProcessHandle first = serviceOf(up).orElseThrow();
      assertThat(Files.readAllLines(Path.of("/proc/" + first.pid(), "status")))
          .contains("Uid:\t65533\t65533\t65533\t65533", "CapEff:\t0000000000000000");
      List<String> readable = readableBy(new Account("", 65_533, 65_533), cluster.data().root());
      assertThat(readable)
          .anyMatch(file -> file.endsWith(".index"))
          .allMatch(file -> file.matches(".*/(conf|services|blockmgr-[^/]*|spark-[^/]*)/.*"));
      first.destroyForcibly();
      Cluster.patiently()
          .until(() -> serviceOf(up).filter(next -> next.pid() != first.pid()).isPresent());

      MoreFiles.deleteRecursively(gate, RecursiveDeleteOption.ALLOW_INSECURE);
      spark.finish().assertSuccess();
      words.assertCountedIn(counts, Jobs.SPARK_PARTS);
      assertThat(jobs.timesLogged("Registering executor with local external shuffle service"))
          .isPositive();
      ProcessHandle second = serviceOf(up).orElseThrow();
      up.kill();
      Cluster.patiently().until(() -> second.info().command().isEmpty());
    }
  }

  private static Path homeWithToken(Cluster cluster) throws IOException, InterruptedException {
    Path home = DAEMON.directory(cluster.root(), cluster.root().resolve("home"));
    cluster.bobbin("token", "create", "daemon", "--out", home + "/token").assertSuccess();
    DAEMON.takeTree(home);
    return home;
  }

  private static Optional<ProcessHandle> serviceOf(Child worker) {
    return ProcessHandle.of(worker.pid())
        .orElseThrow()
        .children()
        .filter(
            child ->
                KernelFiles.read(Path.of("/proc/" + child.pid(), "cmdline"))
                    .contains("ServiceHost"))
        .findFirst();
  }

  private static List<String> readableBy(Account account, Path tree) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of("/bin/sh", "-c", "for f; do [ -r \"$f\" ] && echo \"$f\"; done", "look"));
    try (Stream<Path> files = Files.walk(tree)) {
      files
          .filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
          .forEach(file -> command.add(file.toString()));
    }
    return account.command(command).start().inputReader().lines().toList();
  }

  /** Starts a master that keeps its GPUs until the cluster closes. */
  private static String devicesOfAMaster(Cluster cluster, int gpus) throws Exception {
    ResourceProto size =
        ResourceProto.newBuilder()
            .setMemory(256)
            .setVirtualCores(1)
            .addResourceValueMap(
                ResourceInformationProto.newBuilder().setKey("yarn.io/gpu").setValue(gpus))
            .build();
    Path file = Files.createTempFile(cluster.root(), "devices", "");
    YarnClient yarn = cluster.yarn();
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(
            Map.of(),
            Map.of(),
            List.of("echo $CUDA_VISIBLE_DEVICES >" + file + "; exec sleep 600"),
            null,
            null,
            null));
    // Hadoop's record would drop a type that this JVM has not heard of.
    yarn.submitApplication(
        new ApplicationSubmissionContextPBImpl(
            ((ApplicationSubmissionContextPBImpl) context)
                .getProto().toBuilder().setResource(size).build()));
    return Cluster.patiently().until(() -> Files.readString(file), text -> text.endsWith("\n"));
  }
}
