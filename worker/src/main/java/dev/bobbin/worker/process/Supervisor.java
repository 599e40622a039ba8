package dev.bobbin.worker.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.worker.cgroup.Cgroup;
import dev.bobbin.worker.os.Account;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One container's processes, under a supervise.sh that this worker or an earlier one started. A
 * question whose answer cannot be read throws UncheckedIOException.
 */
public final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final Duration KILL_PATIENCE = Duration.ofSeconds(30);

  private final Path script;
  private final long mark;
  private final Path record;
  private final Cgroup cgroup;
  private final Duration grace;
  private volatile @Nullable Process child;
  private String complaint = "";

  Supervisor(Path script, long mark, Path record, Cgroup cgroup, Duration grace) {
    this.script = script;
    this.mark = mark;
    this.record = record;
    this.cgroup = cgroup;
    this.grace = grace;
  }

  public boolean wasStarted() {
    try {
      return FileFacts.exists(record);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Runs the command in a session of its own, with nothing of the worker's environment or streams.
   * The result completes when the supervisor has ended.
   */
  public CompletableFuture<?> start(List<String> words) throws IOException {
    return start(words, cgroup.doors());
  }

  /** For an OCI runtime, which puts the container in its cgroup, and wants that empty. */
  public CompletableFuture<?> startOutsideItsCgroup(List<String> words) throws IOException {
    return start(words, List.of());
  }

  /** The words that make a further command one of the container's processes. */
  public List<String> entrance(boolean joinsCgroup) {
    List<String> words =
        new ArrayList<>(
            List.of(
                "setsid",
                "/bin/bash",
                "-ec",
                "ulimit -x $0; while [[ $1 != -- ]]; do echo 0 >\"$1\"; shift; done; exec \"${@:2}\"",
                Long.toString(mark)));
    if (joinsCgroup) {
      cgroup.doors().forEach(door -> words.add(door.toString()));
    }
    words.add("--");
    return words;
  }

  private CompletableFuture<?> start(List<String> words, List<Path> doors) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                "setsid", "/bin/bash", script.toString(), Long.toString(mark), record.toString()));
    doors.forEach(door -> command.add(door.toString()));
    command.add("--");
    command.addAll(words);
    Process started =
        Account.OWN.command(command).redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
    child = started;
    return started.onExit();
  }

  /** The supervisor's process id, once it has started the container. */
  public Optional<Integer> pid() {
    return recorded(0);
  }

  public boolean isRunning() {
    return pid()
        .flatMap(pid -> ProcessTable.row(pid))
        .filter(row -> row.mark() == mark)
        .isPresent();
  }

  /** The container's own exit code, if it has ended by itself. */
  public Optional<Integer> exitCode() {
    return recorded(1);
  }

  /** The exit code of a supervisor that this worker started, and that has ended. */
  public Optional<Integer> ownExitCode() {
    return Optional.ofNullable(child).filter(process -> !process.isAlive()).map(Process::exitValue);
  }

  /** What the supervisor said when it could not start the container. */
  public synchronized String complaint() {
    Process process = child;
    try {
      if (complaint.isEmpty() && process != null && !process.isAlive()) {
        complaint = new String(process.getErrorStream().readAllBytes(), UTF_8).strip();
      }
    } catch (IOException e) {
      LOG.debug("Killing a supervisor has closed its streams.", e);
    }
    return complaint;
  }

  public Cgroup cgroup() {
    return cgroup;
  }

  public Set<ProcessTable.Row> processes(ProcessTable table) {
    return table.marked(mark);
  }

  /** Signals the process group of the container's command, if there is one. */
  public void signal(String name) throws IOException {
    long supervisor = pid().orElse(-1);
    Optional<ProcessTable.Row> leader =
        processes(ProcessTable.read()).stream()
            .filter(row -> row.parent() == supervisor)
            .findFirst();
    if (leader.isPresent()) {
      new ProcessBuilder(
              "/bin/bash", "-p", "-c", "kill -s \"$0\" -- \"$1\"", name, "-" + leader.get().pid())
          .redirectErrorStream(true)
          .redirectOutput(ProcessBuilder.Redirect.DISCARD)
          .start()
          .onExit()
          .join();
    }
  }

  /**
   * Sends SIGTERM to every process, SIGKILL after the grace period, and returns when none is left.
   */
  public void killAll() {
    Process process = child;
    if (process != null && process.isAlive()) {
      // It may be too young to carry the mark. Whatever it has started does.
      process.destroyForcibly().onExit().join();
    }
    Set<ProcessTable.Row> known = new HashSet<>();
    Set<Long> asked = new HashSet<>();
    long start = System.nanoTime();
    for (long pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, 25)) {
      known.removeIf(
          row ->
              ProcessTable.row(row.pid())
                  .filter(now -> now.startTicks() == row.startTicks())
                  .isEmpty());
      known.addAll(processes(ProcessTable.read()));
      cgroup.pids().forEach(pid -> ProcessTable.row(pid).ifPresent(known::add));
      Duration waited = Duration.ofNanos(System.nanoTime() - start);
      if (known.isEmpty()) {
        return;
      }
      if (waited.compareTo(grace.plus(KILL_PATIENCE)) > 0) {
        LOG.warn(
            "Processes {} survive SIGKILL. They belong to another account, or wait for a device.",
            known.stream().map(ProcessTable.Row::pid).distinct().toList());
        return;
      }
      boolean force = waited.compareTo(grace) >= 0;
      // What appears later may be a handler's clean-up work, which gets the rest of the grace.
      if (force || asked.isEmpty()) {
        for (ProcessTable.Row row : known) {
          asked.add(row.pid());
          ProcessHandle.of(row.pid())
              .ifPresent(force ? ProcessHandle::destroyForcibly : ProcessHandle::destroy);
        }
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(pauseMs));
    }
  }

  private Optional<Integer> recorded(int line) {
    try {
      return Files.readAllLines(record).stream().skip(line).findFirst().map(Ints::tryParse);
    } catch (IOException e) {
      if (wasStarted()) {
        throw new UncheckedIOException(e);
      }
      return Optional.empty();
    }
  }
}
