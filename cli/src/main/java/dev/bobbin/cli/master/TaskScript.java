package dev.bobbin.cli.master;

import dev.bobbin.cli.text.Shell;
import dev.bobbin.wire.ImageVariables;
import dev.bobbin.wire.TaskNotes;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;

/** Makes a task's launch context. */
final class TaskScript {
  /**
   * The output goes through pipes, because a program that opens /dev/stdout would otherwise empty
   * the log file. A background process may keep a pipe open, so the wait for the rest is bounded.
   */
  private static final String SCRIPT =
      """
      trap : TERM
      exec 3> >(trap '' TERM; exec /bin/cat >>"${LOG_DIRS%%,*}/stdout"); bobbin_out=$!
      exec 4> >(trap '' TERM; exec /bin/cat >>"${LOG_DIRS%%,*}/stderr" 3>&-); bobbin_err=$!
      (exec -- COMMAND) >&3 2>&4 3>&- 4>&-
      bobbin_code=$?
      exec 3>&- 4>&- 2>/dev/null
      for ((bobbin_end = SECONDS + 3; SECONDS < bobbin_end; )); do
        kill -0 $bobbin_out || kill -0 $bobbin_err || break
        /bin/sleep 0.01
      done
      exit $bobbin_code
      """;

  private TaskScript() {}

  static String quote(List<String> command) {
    return command.stream().map(Shell::word).collect(Collectors.joining(" "));
  }

  /** {@code extra} is for the shell, and the job's own variables win over it. */
  static ContainerLaunchContext launchContext(
      Job job, int index, Map<String, String> extra, byte[] tokens) {
    Map<String, String> environment = new TreeMap<>(extra);

    environment.put(ImageVariables.RUNTIME, job.image() == null ? "default" : "runc");
    if (job.image() != null) {
      environment.put(ImageVariables.of("runc", "IMAGE"), job.image());
    }
    job.environment()
        .forEach((name, value) -> environment.put(name, Shell.forLaunchContext(value)));
    environment.put(TaskNotes.HOME_VARIABLE, environment.getOrDefault("HOME", "$PWD"));
    environment.put("BOBBIN_INDEX", String.valueOf(index));
    environment.put("BOBBIN_COUNT", String.valueOf(job.count()));
    Map<String, LocalResource> resources = new TreeMap<>();
    for (Job.Input input : job.inputs()) {
      resources.put(
          input.name(),
          LocalResource.newInstance(
              org.apache.hadoop.yarn.api.records.URL.fromURI(input.source()),
              input.archive() ? LocalResourceType.ARCHIVE : LocalResourceType.FILE,
              LocalResourceVisibility.APPLICATION,
              input.size(),
              input.timestamp()));
    }
    String script = SCRIPT.replace("COMMAND", quote(job.command()));
    return ContainerLaunchContext.newInstance(
        resources,
        environment,
        List.of(Shell.forLaunchContext(script)),
        Map.of(),
        ByteBuffer.wrap(tokens),
        Map.of());
  }
}
