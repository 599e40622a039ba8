package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.WorkerKeys;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.junit.jupiter.api.Test;

class MonitorsTest extends WorkerTestBase {
  @Test
  void monitorsSeeWhatIsGrantedWhatIsUsedAndHowContainersEnded() throws Exception {
    rig.keys.put(WorkerKeys.MEMORY_MB.key(), "8192");
    rig.keys.put(WorkerKeys.SAMPLING.key(), "50");
    rig.start();
    rig.command("exit 3").run();
    rig.script("await go").with(request -> request.memoryMb = 2048).start();
    Rig.until(
        () ->
            get("/metrics")
                .lines()
                .anyMatch(
                    line ->
                        line.matches(
                            "bobbin_worker_resources.kind=.used.,resource=.memory-mb.. (?!0.0$).*")));
    assertThat(get("/metrics").lines())
        .contains(
            "bobbin_worker_resources{kind=\"granted\",resource=\"memory-mb\"} 2048.0",
            "bobbin_worker_resources{kind=\"total\",resource=\"memory-mb\"} 8192.0",
            "bobbin_worker_containers_ended_total{outcome=\"failed\"} 1.0",
            "bobbin_worker_healthy 1.0");
    assertThat(get("/jmx?qry=Hadoop:service=NodeManager,name=NodeManagerMetrics"))
        .contains(
            "\"AllocatedGB\":2,",
            "\"AvailableGB\":6,",
            "\"ContainersLaunched\":2,",
            "\"ContainersFailed\":1,");
  }

  @Test
  void theJvmsBeansComeWithoutItsCommandLine() throws Exception {
    rig.start();
    assertThat(get("/jmx"))
        .contains("java.lang:type=Runtime", "\"HeapMemoryUsage\":{")
        .doesNotContain("sun.java.command", "InputArguments");
    assertThat(get("/jmx?get=java.lang:type=Runtime::Pid"))
        .contains("\"Pid\":" + ProcessHandle.current().pid())
        .doesNotContain("Uptime");
    assertThat(
            rig.get("/jmx?get=java.lang:type=Runtime::SystemProperties", FakeManager.USER_TOKEN)
                .statusCode())
        .isEqualTo(404);
    assertThat(get("/jmx?qry=nonsense")).contains("is not a name or a pattern");
  }

  @Test
  void listsLeaveOutWhatOnlyViewersMaySee() throws Exception {
    rig.start();
    ContainerId id = rig.command("echo private >&2; exit 3").run().getContainerId();
    assertThat(get("/ws/v1/node/containers/" + id)).contains("private", "prelaunch.err");
    assertThat(get("/ws/v1/node/containers"))
        .contains(id.toString())
        .doesNotContain("private", "prelaunch.err");
    assertThat(get("/ws/v1/node/apps?user=alice")).contains(id.toString());
    assertThat(get("/ws/v1/node/apps?user=bob")).isEqualTo("{\"apps\":{}}");
  }

  private String get(String path) throws Exception {
    return rig.get(path, FakeManager.USER_TOKEN).body();
  }
}
