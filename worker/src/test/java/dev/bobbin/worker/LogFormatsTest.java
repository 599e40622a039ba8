package dev.bobbin.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.logs.AggregateFile;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.RemoteLogs;
import dev.bobbin.worker.os.FileTrees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.logaggregation.ContainerLogsRequest;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileController;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileControllerFactory;
import org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Patterns, rolling uploads and both formats, as Hadoop's controllers and Bobbin's own readers see
 * them.
 */
class LogFormatsTest extends WorkerTestBase {
  @BeforeEach
  void aggregate() {
    rig.keys.put("yarn.log-aggregation-enable", "true");
    rig.keys.put("yarn.nodemanager.remote-app-log-dir", dir.resolve("remote").toUri().toString());
    rig.keys.put(
        "yarn.log-aggregation.file-controller.IFile.class",
        LogAggregationIndexedFileController.class.getName());
  }

  @ParameterizedTest
  @CsvSource({"TFile,none", "TFile,gz", "IFile,none", "IFile,gz"})
  void theChosenFilesAreReadBackWhole(String format, String compression) throws Exception {
    rig.keys.put("yarn.log-aggregation.file-formats", format);
    rig.keys.put("yarn.nodemanager.log-aggregation.compression-type", compression);
    rig.start();
    ContainerId id =
        rig.script(
                "cd $LOG_DIRS; seq 100000 >a.log; : >b.log; echo last >c.log; echo no >gc.log; echo no >other")
            .with(request -> request.logPatterns = LogAggregationContext.newInstance("log$", "^gc"))
            .run()
            .getContainerId();
    end();
    assertThat(readAsYarn())
        .contains("LogType:a.log", "\n99999\n100000\n", "LogType:b.log", "LogContents:\nlast\n")
        .doesNotContain("gc.log", "other");
    assertThat(controller().getApplicationAcls(last(), Rig.APP))
        .containsEntry(ApplicationAccessType.VIEW_APP, "viewer");
    try (FileSystem files = remote().open("alice");
        AggregateFile aggregate = remote().read(files, last())) {
      assertThat(aggregate.index().containers().get(0).files())
          .map(ContainerLogs.LogFile::name)
          .containsExactly("a.log", "b.log", "c.log");
      AggregateFile.Log log = aggregate.open(0, id.toString(), 2, "c.log");
      assertThat(log.bytes().readNBytes((int) log.size())).asString(UTF_8).isEqualTo("last\n");
    }
  }

  @ParameterizedTest
  @CsvSource({"TFile", "IFile"})
  void rolledFilesLeaveARunningContainerOnceButNotWhileTheyAreOpen(String format) throws Exception {
    rig.keys.put("yarn.log-aggregation.file-formats", format);
    roll();
    ContainerId id =
        rig.script(
                """
        cd $LOG_DIRS; exec >app.log; echo still open
        for n in first second; do echo $n >draft; mv draft app.log.1; while [ -n "$(ls app.log.1* 2>/dev/null)" ]; do sleep 0.05; done; done
        echo >$T/rolled; await go; echo to the end
        """)
            .with(
                request ->
                    request.logPatterns =
                        LogAggregationContext.newInstance(null, null, "app", null))
            .start();
    rig.line("rolled");
    assertThat(readAsYarn())
        .containsOnlyOnce("LogContents:\nfirst\n")
        .containsOnlyOnce("LogContents:\nsecond\n")
        .contains("LogType:app.log.1\n")
        .doesNotContain("still open");
    rig.touch("go");
    rig.ended(id);
    Rig.until(() -> FileTrees.list(rig.logDir(id)).isEmpty());
    end();
    assertThat(readAsYarn())
        .containsOnlyOnce("still open\nto the end\n")
        .containsOnlyOnce("LogContents:\nfirst\n");
  }

  @Test
  void onlyTheNewestRollingUploadsStay() throws Exception {
    rig.keys.put(WorkerKeys.ROLLED_FILES.key(), "1");
    roll();
    for (String word : List.of("older", "newer")) {
      ContainerId id =
          rig.command("echo " + word)
              .with(
                  request ->
                      request.logPatterns =
                          LogAggregationContext.newInstance(null, null, "out", null))
              .run()
              .getContainerId();
      Rig.until(() -> FileTrees.list(rig.logDir(id)).isEmpty());
    }
    assertThat(readAsYarn()).contains("newer").doesNotContain("older");
  }

  @Test
  void aPatternThatWouldNeverFinishKeepsTheFile() throws Exception {
    rig.start();
    rig.script("echo kept >$LOG_DIRS/" + "a".repeat(200))
        .with(
            request -> request.logPatterns = LogAggregationContext.newInstance(null, "(.*a){30}b"))
        .run();
    end();
    assertThat(readAsYarn()).contains("kept");
  }

  private void roll() {
    rig.keys.put(CommonKeys.ROLLING.key(), "1");
    rig.keys.put(WorkerKeys.LEAST_ROLLING.key(), "1");
    rig.start();
  }

  private void end() {
    rig.manager.order(reply -> reply.addAllApplicationsToCleanup(List.of(Rig.APP)));
    Rig.until(() -> rig.manager.uploads.get(Rig.APP) == LogAggregationStatus.SUCCEEDED);
  }

  private RemoteLogs remote() {
    return RemoteLogs.of(Settings.load(null, rig.keys)).orElseThrow();
  }

  private Path last() {
    return remote().file("alice", Rig.APP, rig.node().toString());
  }

  private LogAggregationFileController controller() throws IOException {
    return new LogAggregationFileControllerFactory(Settings.load(null, rig.keys).hadoop())
        .getFileControllerForRead(Rig.APP, "alice");
  }

  private String readAsYarn() throws IOException {
    ContainerLogsRequest request = new ContainerLogsRequest();
    request.setAppId(Rig.APP);
    request.setAppOwner("alice");
    request.setBytes(Long.MAX_VALUE);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    controller().readAggregatedLogs(request, out);
    return out.toString(UTF_8);
  }
}
