package dev.bobbin.frameworks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Submits the word counts with stock clients, as after {@code eval "$(bobbin env)"}. */
public final class Jobs implements AutoCloseable {
  public static final int SPARK_PARTS = 6;
  static final int MAPREDUCE_PARTS = 2;
  static final Path MODULES = Distribution.CHECKOUT.resolve("tests");

  public static final String JAR = MODULES.resolve("jobs/target/jobs.jar").toString();
  static final Path SPARK_HOME = MODULES.resolve("spark/target");

  /** Spares the zipping and unpacking of all of Spark's jars, which SparkTest covers. */
  public static final String SPARK_IN_PLACE = "spark.yarn.jars=local:" + SPARK_HOME + "/jars/*";

  private final Cluster cluster;

  public Jobs(Cluster cluster) {
    this.cluster = cluster;
    // The default is shared by everything on the machine.
    cluster.set("yarn.app.mapreduce.am.staging-dir", cluster.root() + "/staging");
    cluster.set("yarn.app.mapreduce.am.admin-command-opts", Cluster.QUICK_START);
    cluster.set("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "250");
    cluster.set("mapreduce.client.progressmonitor.pollinterval", "250");
    cluster.set("mapreduce.map.java.opts", Cluster.QUICK_START);
    cluster.set("mapreduce.reduce.java.opts", Cluster.QUICK_START);
  }

  /** Does what bin/spark-submit does: asks Spark's launcher for a command, and runs that. */
  public Child spark(String deployMode, Path input, Path output, Path gate, String... settings)
      throws IOException, InterruptedException {
    return spark(
        deployMode,
        List.of(
            "--class",
            "dev.bobbin.jobs.SparkWordCount",
            JAR,
            input.toUri().toString(),
            output.toUri().toString(),
            gate.toString()),
        settings);
  }

  /** {@code job} ends spark-submit's arguments. */
  Child spark(String deployMode, List<String> job, String... settings)
      throws IOException, InterruptedException {
    List<String> lines = new ArrayList<>(List.of(settings));
    if (deployMode.equals("client")) {
      // A driver starts its pages without the lock under which its master's filter is added to
      // them, and dies if the two coincide. In cluster mode the filter is there from the start.
      lines.add("spark.ui.enabled=false");
    }
    Path properties = Files.write(Files.createTempFile(cluster.root(), "spark", ".conf"), lines);
    Map<String, String> environment = new HashMap<>(cluster.env());
    environment.put("SPARK_HOME", SPARK_HOME.toString());
    environment.put("SPARK_SCALA_VERSION", "2.13");
    // These only keep Spark on loopback and inside the test's directory.
    environment.put("SPARK_LOCAL_IP", "127.0.0.1");
    environment.put(
        "SPARK_SUBMIT_OPTS",
        "-Duser.home=%s -Djava.io.tmpdir=%s %s"
            .formatted(cluster.root(), cluster.root(), Cluster.QUICK_START));
    // The client may run in another account.
    Files.setPosixFilePermissions(properties, PosixFilePermissions.fromString("rw-r--r--"));
    String command =
        cluster
            .startJava(
                environment,
                SPARK_HOME + "/jars/*",
                Stream.concat(
                        Stream.of(
                            "org.apache.spark.launcher.Main",
                            "org.apache.spark.deploy.SparkSubmit",
                            "--master",
                            "yarn",
                            "--properties-file",
                            properties.toString(),
                            "--deploy-mode",
                            deployMode,
                            "--conf",
                            "spark.yarn.appMasterEnv.SPARK_LOCAL_IP=127.0.0.1",
                            "--conf",
                            "spark.executorEnv.SPARK_LOCAL_IP=127.0.0.1",
                            "--conf",
                            (deployMode.equals("client") ? "spark.yarn.am" : "spark.driver")
                                + ".extraJavaOptions="
                                + Cluster.QUICK_START,
                            "--conf",
                            "spark.executor.extraJavaOptions=" + Cluster.QUICK_START),
                        job.stream())
                    .toArray(String[]::new))
            .finish()
            .assertSuccess()
            .out();
    return cluster.start(
        Splitter.on('\0').trimResults().omitEmptyStrings().splitToList(command), environment);
  }

  Child mapReduce(String input, String output, Path gate) throws IOException, InterruptedException {
    return cluster.startClient(
        Distribution.HADOOP_CLASS_PATH + ":" + JAR,
        "dev.bobbin.jobs.MapReduceWordCount",
        input,
        output,
        gate.toString());
  }

  /** Every container that the worker has started, whether it still runs or not. */
  List<String> containers() throws IOException {
    return logDirs().stream().map(directory -> directory.getFileName().toString()).toList();
  }

  /** How often containers have written the text to their logs. */
  long timesLogged(String text) throws IOException {
    long count = 0;
    for (Path directory : logDirs()) {
      count += logsOf(directory).lines().filter(line -> line.contains(text)).count();
    }
    return count;
  }

  /** Each application must end well, in its first attempt, and leave only logs on the worker. */
  void assertSucceededAndCleanedUp(String... types) throws IOException {
    YarnClient yarn = cluster.yarn();
    Cluster.patiently()
        .untilAsserted(
            () ->
                assertThat(yarn.getApplications())
                    .extracting(ApplicationReport::getYarnApplicationState)
                    .isSubsetOf(
                        YarnApplicationState.FINISHED,
                        YarnApplicationState.FAILED,
                        YarnApplicationState.KILLED));
    Cluster.patiently()
        .until(
            () ->
                list(cluster
                        .data()
                        .worker()
                        .resolve(
                            "local/usercache/" + System.getProperty("user.name") + "/appcache"))
                    .isEmpty());
    try {
      assertThat(yarn.getApplications())
          .allSatisfy(
              app -> {
                assertThat(app.getFinalApplicationStatus())
                    .as(app.getDiagnostics())
                    .isEqualTo(FinalApplicationStatus.SUCCEEDED);
                assertThat(app.getCurrentApplicationAttemptId().getAttemptId()).isEqualTo(1);
              })
          .extracting(ApplicationReport::getApplicationType)
          .containsExactlyInAnyOrder(types);
    } catch (YarnException e) {
      throw new IOException(e);
    }
  }

  /** Surefire keeps the containers' logs with the test's report. */
  @Override
  public void close() throws IOException {
    for (Path directory : logDirs()) {
      System.out.println("=== " + directory.getFileName() + "\n" + logsOf(directory));
    }
  }

  static List<Path> list(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    }
  }

  private List<Path> logDirs() throws IOException {
    List<Path> directories = new ArrayList<>();
    for (Path app : list(cluster.data().worker().resolve("logs"))) {
      directories.addAll(list(app));
    }
    return directories;
  }

  private static String logsOf(Path directory) throws IOException {
    StringBuilder text = new StringBuilder();
    for (Path file : list(directory)) {
      text.append(new String(Files.readAllBytes(file), UTF_8));
    }
    return text.toString();
  }
}
