package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A disk hangs when a FUSE mount that nobody serves covers it, in the worker's own namespace. */
class HungDiskTest extends WorkerTestBase {
  private static final String[] APART = {"unshare", "--map-root-user", "--mount"};
  private static final String MOUNT =
      "exec 3<>/dev/fuse && mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung $0";

  private Path bad;
  private Process hang;

  @BeforeEach
  void twoDisks() throws Exception {
    bad = Files.createDirectories(dir.resolve("bad"));
    List<String> trial = new ArrayList<>(List.of(APART));
    trial.addAll(List.of("bash", "-c", MOUNT, bad.toString()));
    assumeTrue(
        new ProcessBuilder(trial).start().waitFor() == 0,
        "This machine does not allow FUSE in a user namespace.");
    rig.keys.put("yarn.nodemanager.local-dirs", "%s/good/local,%s/local".formatted(dir, bad));
    rig.keys.put("yarn.nodemanager.log-dirs", "%s/good/logs,%s/logs".formatted(dir, bad));
    rig.keys.put("yarn.nodemanager.disk-health-checker.interval-ms", "100");
    rig.keys.put("yarn.nodemanager.container-log-monitor.interval-ms", "100");
    rig.keys.put("yarn.nodemanager.container-log-monitor.total-size-limit-bytes", "1000000");
    rig.keys.put("bobbin.worker.disk-timeout-ms", "4000");
  }

  @AfterEach
  void recover() throws Exception {
    if (hang != null) {
      hang.getOutputStream().close();
      hang.waitFor();
    }
  }

  @Test
  void takesOnlyItselfOutOfServiceAndIsTidiedWhenItAnswers() throws Exception {
    rig.spawn(APART);
    // Directories are used in turn, so each disk gets one of each pair.
    List<LocalResource> files = List.of(file("a"), file("b"));
    List<ContainerId> running = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      running.add(rig.script("echo >$T/ready" + i + "; await go; exit 7").start());
      rig.line("ready" + i);
    }
    assertThat(reading(files).run().getExitStatus()).isZero();
    assertThat(bad.resolve("local/filecache")).isNotEmptyDirectory();

    hang = hang(rig.process.pid());
    List<ContainerId> early = List.of(reading(files).start(), reading(files).start());
    rig.touch("go");
    for (ContainerId id : early) {
      assertThat(rig.ended(id).getExitStatus()).isIn(0, ContainerExitStatus.DISKS_FAILED);
    }
    assertThat(rig.ended(running.get(0)).getExitStatus()).isEqualTo(7);
    Rig.until(() -> health().contains("The disk of " + bad + "/logs has not answered for 4 s."));
    Rig.until(() -> health().contains("The disk of " + bad + "/local has not answered for 4 s."));
    assertThat(rig.ended(running.get(1)).getDiagnostics())
        .contains("exit code 7", "Its logs cannot be read", "has not answered");

    assertThat(rig.get("/api/v1/apps/%s/logs".formatted(Rig.APP), FakeManager.USER_TOKEN).body())
        .contains(running.get(0).toString(), early.get(0).toString(), early.get(1).toString())
        .contains("\"failure\":\"The disk of " + bad)
        .doesNotContain(running.get(1).toString());
    assertThat(
            rig.get(
                    "/ws/v1/node/containers/%s/logs".formatted(running.get(1)),
                    FakeManager.USER_TOKEN)
                .body())
        .contains("has not answered");

    assertThat(reading(List.of(files.get(0), files.get(1), file("c"))).run().getExitStatus())
        .isZero();
    ContainerStatus noisy = rig.script("head -c 2000000 /dev/zero; sleep 60").run();
    assertThat(noisy.getExitStatus()).isEqualTo(ContainerExitStatus.KILLED_FOR_EXCESS_LOGS);
    rig.manager.order(reply -> reply.addAllApplicationsToCleanup(List.of(Rig.APP)));
    Path scratch = Path.of("local/usercache/alice/appcache/" + Rig.APP);
    Rig.until(() -> !Files.exists(dir.resolve("good").resolve(scratch)));
    assertThat(bad.resolve(scratch)).exists();

    recover();
    Rig.until(() -> health().isEmpty() && !Files.exists(bad.resolve(scratch)));
  }

  @Test
  void doesNotKeepAWorkerFromStarting() throws Exception {
    List<String> prefix = new ArrayList<>(List.of(APART));
    prefix.addAll(List.of("bash", "-c", MOUNT + " && exec \"$@\"", bad.toString()));
    rig.spawn(prefix.toArray(String[]::new));

    assertThat(health()).contains(bad + "/local has not answered", bad + "/logs has not answered");
    assertThat(reading(List.of(file("a"), file("b"))).run().getExitStatus()).isZero();
  }

  /** Lasts until its input is closed. */
  private Process hang(long worker) throws IOException {
    Process process =
        new ProcessBuilder(
                "nsenter",
                "--target=" + worker,
                "--user",
                "--mount",
                "--preserve-credentials",
                "bash",
                "-c",
                MOUNT + " && echo hung && { read; umount --lazy --no-canonicalize $0; }",
                bad.toString())
            .redirectErrorStream(true)
            .start();
    assertThat(process.inputReader().readLine()).isEqualTo("hung");
    return process;
  }

  private LocalResource file(String name) throws IOException {
    return Rig.resource(Files.writeString(dir.resolve(name), name), LocalResourceType.FILE);
  }

  private Rig.Request reading(List<LocalResource> files) {
    Rig.Request request = rig.command("cat f*");
    files.forEach(file -> request.with("f" + files.indexOf(file), file));
    return request;
  }

  private String health() {
    return rig.health().getHealthReport();
  }
}
