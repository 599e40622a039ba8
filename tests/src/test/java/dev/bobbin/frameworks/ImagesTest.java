package dev.bobbin.frameworks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Registry;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.os.FileTrees;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Containers in images, and fences round GPUs, for the account daemon on a root worker. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ImagesTest {
  private static final String MOUNTS = "YARN_CONTAINER_RUNTIME_RUNC_MOUNTS=";

  private Cluster cluster;
  private Path root;
  private Child up;
  private Registry open;
  private Registry closed;
  private ServerSocket silent;
  private Path archive;
  private String image;

  @BeforeAll
  void start(@TempDir Path directory) throws Exception {
    cluster = new Cluster(directory);
    silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    assumeTrue(Registry.canRunImages(), "Only root can run images.");
    root =
        Files.setPosixFilePermissions(cluster.root(), PosixFilePermissions.fromString("rwxr-xr-x"));
    open = new Registry(cluster, "");
    closed = new Registry(cluster, "secret");
    archive = Registry.build(cluster, "plain");
    image = open.push(archive, "team/plain:1", "");
    // The stand-ins are /dev/zero by another name.
    cluster
        .start(
            List.of(
                "sh",
                "-ec",
                "umask 0; mkdir gpus ro rw ro/closed ro/closed/inner; chmod 700 ro/closed; echo fact >ro/fact; for n in 0 1 2 ctl; do mknod gpus/nvidia$n c 1 5; done"),
            Map.of())
        .finish()
        .assertSuccess();
    up =
        cluster
            .set(WorkerKeys.SHARED_ACCOUNT.key(), "daemon")
            .set(WorkerKeys.RUNTIMES.key(), "default,docker")
            .set(
                WorkerKeys.REGISTRIES.key(),
                String.join(
                    ",", open.address(), closed.address(), "127.0.0.1:" + silent.getLocalPort()))
            .set(WorkerKeys.RO_MOUNTS.key(), root + "/ro")
            .set(WorkerKeys.RW_MOUNTS.key(), root + "/rw")
            .set(WorkerKeys.PULL_PATIENCE.key(), "3")
            .set("yarn.resource-types", "yarn.io/gpu")
            .set(WorkerKeys.GPU_DEVICES.key(), "0:2,1:1,2:0")
            .set(WorkerKeys.DEVICE_DIR.key(), root + "/gpus")
            .up();
  }

  @AfterAll
  void stop() throws IOException {
    silent.close();
    cluster.close();
  }

  @Test
  void aTaskSeesItsImageItsFilesAndItsMountsAndHasNoPrivileges() throws Exception {
    Result run =
        run(
                "--image",
                image,
                "--file",
                root + "/ro/fact#given",
                "--env",
                MOUNTS + root + "/ro:/in:ro," + root + "/rw:/out",
                "bash",
                "-c",
                "cat /etc/flavour given /in/fact; id -u; echo $FROM_IMAGE; grep -E 'NoNewPrivs|CapBnd' /proc/self/status; echo >/out/made; echo >/tmp/own; echo >/in/new || ls /dev/nvidia0 /var")
            .assertFailure("Read-only", "/dev/nvidia0", "/var");

    assertThat(run.lines())
        .map(line -> line.replaceFirst("\\S+ ", ""))
        .containsExactly(
            "plain", "fact", "fact", "1", "yes", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1");
    assertThat(FileTrees.owner(root.resolve("rw/made"))).isOne();
    assertThat(
            run(
                    "--image",
                    "oci-archive:" + archive,
                    "bash",
                    "-c",
                    "[ -e /tmp/own ] || cat /etc/flavour")
                .assertSuccess()
                .lines())
        .singleElement()
        .asString()
        .endsWith("plain");
    run("--image", image, "--env", MOUNTS + "/etc:/host:ro", "id")
        .assertFailure("docker.allowed.ro-mounts");
    run("--image", image, "--env", MOUNTS + root + "/ro/closed/inner:/in:ro", "id")
        .assertFailure("closed to daemon");
  }

  @Test
  void aContainerOpensOnlyItsOwnGpus() throws Exception {
    String script =
        "for d in $0/nvidia*; do head -c1 $d &>/dev/null && open+=\" ${d##*/}\"; done; echo $open $CUDA_VISIBLE_DEVICES";
    assertThat(run("--gpus", "2", "bash", "-c", script, root + "/gpus").assertSuccess().out())
        .endsWith("] nvidia1 nvidia2 nvidiactl 0,1\n");
    assertThat(run("bash", "-c", script, root + "/gpus").assertSuccess().out())
        .endsWith("] nvidiactl\n");
    assertThat(
            run("--gpus", "1", "--image", image, "bash", "-c", script, "/dev")
                .assertSuccess()
                .out())
        .endsWith("] nvidia2 nvidiactl 0\n");
  }

  @Test
  void itOutlivesItsWorkerCanBeEnteredIsHeldToItsMemoryAndLeavesNothing() throws Exception {
    Child job =
        cluster
            .startBobbin(
                "run",
                "--image",
                image,
                "bash",
                "-c",
                "echo $CONTAINER_ID; until [ -e /tmp/go ]; do sleep 0.05; done; head -c 3G /dev/zero >/dev/shm/big")
            .awaitOutput("] container_");
    String container = job.out().strip().replaceFirst(".* ", "");
    up.kill();
    up = cluster.restart(up);

    Cluster.patiently()
        .until(
            () ->
                cluster
                    .bobbin(
                        "exec",
                        container,
                        "--",
                        "bash",
                        "-c",
                        "cat /etc/flavour; id -u; echo $FROM_IMAGE $CONTAINER_ID")
                    .out(),
            ("plain\n1\nyes " + container + "\n")::equals);
    cluster.bobbin("exec", container, "--", "bash", "-c", ": >/tmp/go");
    job.finish().assertFailure("beyond the 'PHYSICAL' memory limit");
    Cluster.patiently()
        .until(
            () ->
                cluster
                    .start(
                        List.of(
                            "find",
                            "/sys/fs/cgroup",
                            root.toString(),
                            "-name",
                            "*" + container + "-*"),
                        Map.of())
                    .finish()
                    .out(),
            String::isEmpty);
  }

  @Test
  void aPrivateImageIsOnlyForThoseWhoCanLogIn() throws Exception {
    String name = closed.push(Registry.build(cluster, "private"), "private:1", "secret");
    Path login =
        Files.writeString(
            root.resolve("config.json"),
            "{\"auths\": {\"%s\": {\"auth\": \"%s\"}}}"
                .formatted(
                    closed.address(),
                    Base64.getEncoder().encodeToString("ann:secret".getBytes(UTF_8))));
    String digest =
        cluster
            .start(
                List.of(
                    "skopeo",
                    "inspect",
                    "--tls-verify=false",
                    "--creds=ann:secret",
                    "docker://" + name),
                Map.of())
            .finish()
            .json()
            .get("Digest")
            .asText();

    assertThat(
            run("--image", name, "--registry-auth", login.toString(), "cat", "/etc/flavour")
                .assertSuccess()
                .out())
        .contains("private");
    run("--image", name + "@" + digest, "id").assertFailure("authentication required");
  }

  @Test
  void aPullThatFailsSaysWhyAndHarmsNothingElse() throws Exception {
    Child hanging =
        cluster.startBobbin(
            "run", "--image", "127.0.0.1:%d/any".formatted(silent.getLocalPort()), "id");
    run("--image", open.address() + "/absent", "id").assertFailure("manifest unknown");
    run("--image", "elsewhere.invalid/job", "id").assertFailure("docker.trusted.registries");
    String spoilt = open.push(Registry.build(cluster, "spoilt"), "spoilt:1", "");
    open.spoilLayers();
    run("--image", spoilt, "id").assertFailure("Digest did not match");
    open.spoilLayers();
    hanging.finish().assertFailure("nothing has come for 3 s");
    run("--image", spoilt, "id").assertSuccess();
  }

  private Result run(String... arguments) throws Exception {
    return cluster.bobbin(
        Stream.concat(Stream.of("run"), Stream.of(arguments)).toArray(String[]::new));
  }

  @Tag("long")
  @Test
  void aPullThatFillsTheDiskFailsAloneAndGivesTheSpaceBack(@TempDir Path other) throws Exception {
    try (Cluster small = new Cluster(other)) {
      Path disk = Files.createDirectory(small.root().resolve("disk"));
      small.through(
          List.of(
              "unshare",
              "--mount",
              "sh",
              "-ec",
              "mount -t tmpfs -o size=2m none $0; exec \"$@\"",
              disk.toString()));
      small
          .set(WorkerKeys.LOCAL_DIRS.key(), disk.toString())
          .set(WorkerKeys.DISKS + "min-free-space-per-disk-mb", "0")
          .set(WorkerKeys.RUNTIMES.key(), "default,runc")
          .set(WorkerKeys.REGISTRIES.key(), open.address())
          .up();

      small.bobbin("run", "--image", image, "id").assertFailure("no space left on device");
      small.bobbin("run", "true").assertSuccess();
    }
  }
}
