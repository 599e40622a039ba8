package dev.bobbin.worker.process;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.os.KernelFiles;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The machine's live processes at one moment, read from /proc. A failure to read is an
 * UncheckedIOException, and never a missing process.
 *
 * <p>A container's processes carry a <em>mark</em>: a random number, set as their hard limit on
 * file locks. Unlike a parent, a session or an environment, it survives every way of starting a
 * daemon, and it needs no privilege. No process has it after a reboot, or by reuse of an id.
 */
public final class ProcessTable {
  /** One process. {@code startTicks} tells it from a later one with the same id. */
  public record Row(
      long pid, long parent, long session, long startTicks, long cpuTicks, long mark) {
    public long residentBytes() {
      Matcher resident = RESIDENT.matcher(procFile(pid, "status"));
      return resident.find() ? Long.parseLong(resident.group(1)) << 10 : 0;
    }

    /** None if it has ended. */
    public List<Path> openFiles() throws IOException {
      List<Path> files = new ArrayList<>();
      for (Path descriptor : FileTrees.list(Path.of("/proc/" + pid, "fd"))) {
        try {
          files.add(Files.readSymbolicLink(descriptor));
        } catch (NoSuchFileException closedMeanwhile) {
          // It is not open.
        }
      }
      return files;
    }
  }

  private static final Pattern MARK = Pattern.compile("Max file locks +\\S+ +(\\d{1,18}) ");
  private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s+(\\d+)");
  private static final long KERNEL_THREAD_FLAG = 0x200000;
  private static final int MAX_LISTINGS = 50;

  private final Map<Long, List<Row>> byMark;
  private final Map<Long, List<Row>> byParent;
  private final Map<Long, List<Row>> bySession;

  private ProcessTable(List<Row> rows) {
    byMark = rows.stream().collect(Collectors.groupingBy(Row::mark));
    byParent = rows.stream().collect(Collectors.groupingBy(Row::parent));
    bySession = rows.stream().collect(Collectors.groupingBy(Row::session));
  }

  public static ProcessTable read() {
    List<Row> rows = new ArrayList<>();
    Set<Long> seen = new HashSet<>();
    // A process may fork and exit between the listing and the read. Its child is in the next one.
    boolean grew = true;
    for (int i = 0; grew && i < MAX_LISTINGS; i++) {
      grew = false;
      String[] names = new File("/proc").list();
      if (names == null) {
        throw new UncheckedIOException(new IOException("Cannot list /proc."));
      }
      for (String name : names) {
        Long pid = Longs.tryParse(name);
        if (pid != null && seen.add(pid)) {
          grew = true;
          row(pid).ifPresent(rows::add);
        }
      }
    }
    return new ProcessTable(rows);
  }

  /** The processes with the mark, and their children and sessions, for su and sudo reset limits. */
  public Set<Row> marked(long mark) {
    Set<Row> members = new LinkedHashSet<>();
    Set<Long> sessions = new HashSet<>();
    Deque<Row> open = new ArrayDeque<>(byMark.getOrDefault(mark, List.of()));
    while (!open.isEmpty()) {
      Row row = open.remove();
      if (members.add(row)) {
        open.addAll(byParent.getOrDefault(row.pid(), List.of()));
        if (row.session() != 0 && sessions.add(row.session())) {
          open.addAll(bySession.getOrDefault(row.session(), List.of()));
        }
      }
    }
    return members;
  }

  /** Empty for a process that has ended, even if nobody has collected its exit code. */
  static Optional<Row> row(long pid) {
    String stat = procFile(pid, "stat");
    // The fields follow the command's name, which may itself hold spaces and parentheses.
    int nameEnd = stat.lastIndexOf(") ");
    if (nameEnd < 0) {
      return Optional.empty();
    }
    List<String> fields = Splitter.on(' ').splitToList(stat.substring(nameEnd + 2));
    boolean ended = "ZX".contains(fields.get(0)) && Long.parseLong(fields.get(17)) <= 1;
    if (ended || (Long.parseLong(fields.get(6)) & KERNEL_THREAD_FLAG) != 0) {
      return Optional.empty();
    }
    Matcher mark = MARK.matcher(procFile(pid, "limits"));
    return Optional.of(
        new Row(
            pid,
            Long.parseLong(fields.get(1)),
            Long.parseLong(fields.get(3)),
            Long.parseLong(fields.get(19)),
            // Its own time, and that of the children that it has waited for.
            fields.subList(11, 15).stream().mapToLong(Long::parseLong).sum(),
            mark.find() ? Long.parseLong(mark.group(1)) : -1));
  }

  private static String procFile(long pid, String name) {
    return KernelFiles.read(Path.of("/proc/" + pid, name));
  }
}
