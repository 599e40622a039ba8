package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.bobbin.wire.StartFault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.junit.jupiter.api.Test;

class FullDiskTest extends WorkerTestBase {
  /** The whole worker directory is a file system of 4 MB, which only the worker's process sees. */
  private Path spawnOnSmallDisk() throws Exception {
    Path home = Files.createDirectories(rig.data().worker());
    List<String> onSmallDisk =
        List.of(
            "unshare",
            "--map-root-user",
            "--mount",
            "bash",
            "-c",
            "mount -t tmpfs -o size=4m small $0 && exec \"$@\"",
            home.toString());
    assumeTrue(
        new ProcessBuilder(onSmallDisk).start().waitFor() == 0,
        "This machine does not allow user namespaces.");
    rig.spawn(onSmallDisk.toArray(String[]::new));
    return home;
  }

  @Test
  void largestWriterOfLogsIsKilledWhenTheDiskRunsShort() throws Exception {
    rig.keys.put("yarn.nodemanager.container-log-monitor.interval-ms", "50");
    spawnOnSmallDisk();
    try {
      ContainerId modest = rig.script("head -c 512K /dev/zero; echo >$T/ready; await go").start();
      rig.line("ready");
      ContainerStatus talker =
          rig.script(
                  "head -c 3200K /dev/zero; until [ -e $T/go ]; do head -c 512 /dev/zero; sleep 0.05; done")
              .run();
      assertThat(talker.getExitStatus()).isEqualTo(ContainerExitStatus.KILLED_FOR_EXCESS_LOGS);
      assertThat(talker.getDiagnostics()).contains("are the largest that still grow");
      rig.manager.awaitHeartbeats(5);
      rig.touch("go");
      assertThat(rig.ended(modest).getExitStatus()).isZero();
    } finally {
      rig.touch("go");
    }
  }

  @Test
  void fullDiskFailsOnlyWhatNeedsSpace() throws Exception {
    Path home = spawnOnSmallDisk();
    Path seen = Path.of("/proc/" + rig.process.pid() + "/root" + home);
    try {
      ContainerId running = rig.script("echo >$T/ready; await go; exit 7").start();
      rig.line("ready");

      // Far below the cache's size, but more than would be left free.
      LocalResource most =
          Rig.resource(Files.write(dir.resolve("most"), new byte[3 << 20]), LocalResourceType.FILE);
      assertThat(rig.command("test -s most").with("most", most).run().getExitStatus()).isZero();
      Rig.until(() -> seen.resolve("local/filecache").toFile().list().length == 0);

      ContainerStatus tooBig =
          rig.command("true")
              .with(
                  "big",
                  Rig.resource(
                      Files.write(dir.resolve("big"), new byte[5 << 20]), LocalResourceType.FILE))
              .run();
      assertThat(tooBig.getDiagnostics())
          .startsWith("Cannot start")
          .contains(dir + "/big", "No space left on device");

      assertThatThrownBy(() -> Files.write(seen.resolve("filler"), new byte[5 << 20]))
          .isInstanceOf(IOException.class);
      assertThat(rig.command("true").failure())
          .startsWith(StartFault.MACHINE.diagnostics(""))
          .contains(home.toString(), "No space left on device");
      rig.touch("go");
      assertThat(rig.ended(running).getExitStatus()).isEqualTo(7);
      rig.manager.order(reply -> reply.addContainersToBeRemovedFromNM(List.of(running)));

      Files.delete(seen.resolve("filler"));
      assertThat(rig.command("true").run().getExitStatus()).isZero();
      assertThat(
              rig.connect()
                  .getContainerStatuses(GetContainerStatusesRequest.newInstance(List.of(running)))
                  .getContainerStatuses())
          .singleElement()
          .extracting(ContainerStatus::getExitStatus)
          .isEqualTo(7);
    } finally {
      rig.touch("go");
    }
  }
}
