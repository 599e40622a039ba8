package dev.bobbin.worker.cgroup;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds where the worker may make cgroups for its containers. */
public final class Cgroups {
  private static final Logger LOG = LoggerFactory.getLogger(Cgroups.class);
  private static final List<String> VERSION_1 = List.of("memory", "cpu", "cpuacct", "pids");
  private static final List<String> VERSION_2 = List.of("memory", "cpu", "pids");

  /** Under version 2, a cgroup has either processes or children with limits. */
  private static final String LEAF = "bobbin-worker";

  private static final Cgroups NONE = new Cgroups(Map.of(), Path.of(""));

  /** A hierarchy, of which the part beneath {@code root} shows at {@code point}. */
  private record Mount(Path root, Path point, String type, List<String> options) {
    static Mount parse(String line) {
      List<String> fields = Splitter.on(' ').splitToList(line);
      int dash = fields.indexOf("-");
      return new Mount(
          Path.of(fields.get(3)),
          Path.of(fields.get(4)),
          fields.get(dash + 1),
          Splitter.on(',').splitToList(fields.get(dash + 3)));
    }

    Path resolve(Path cgroup) throws IOException {
      if (!cgroup.startsWith(root)) {
        throw new IOException("the cgroup %s is outside %s".formatted(cgroup, point));
      }
      return point.resolve(root.relativize(cgroup));
    }
  }

  private final Map<String, Path> parents;

  /**
   * The same, as an OCI runtime names them. Under version 1 it may be relative to the worker's own.
   */
  private final Path common;

  private Cgroups(Map<String, Path> parents, Path common) {
    this.parents = parents;
    this.common = common;
  }

  /** {@code self} is the worker's directory in /proc. */
  public static Cgroups find(Settings settings, Path self) {
    String choice = settings.get(WorkerKeys.CGROUP);
    if (!choice.matches("own|off|(/[\\w@-][\\w.@-]*)+")) {
      throw settings.invalid(WorkerKeys.CGROUP, "own, off, or a cgroup such as /bobbin");
    }
    Optional<Path> named = Optional.of(choice).filter(text -> text.startsWith("/")).map(Path::of);
    try {
      return choice.equals("off") ? NONE : within(self, named);
    } catch (IOException e) {
      if (named.isPresent()) {
        throw new SetupException(
            "Cannot use the cgroup %s, which %s names: %s."
                .formatted(choice, WorkerKeys.CGROUP, Causes.describe(e)),
            e);
      }
      LOG.info(
          "Containers get no cgroups ({}). Their memory is sampled, and CPU and processes are not limited. See {}.",
          Causes.describe(e),
          WorkerKeys.CGROUP);
      return NONE;
    }
  }

  /** By controller. Empty if the worker uses no cgroups. */
  public Map<String, String> directoriesFor(String name) {
    Map<String, String> directories = new HashMap<>();
    parents.forEach(
        (controller, parent) ->
            directories.put(controller, parent.resolve("bobbin-" + name).toString()));
    return directories;
  }

  /**
   * How an OCI runtime, started by the worker, finds what {@link #directoriesFor} gave. Empty for
   * none.
   */
  public String pathOf(Map<String, String> directories) {
    return directories.values().stream()
        .findFirst()
        .map(directory -> common.resolve(Path.of(directory).getFileName()).toString())
        .orElse("");
  }

  private static Cgroups within(Path self, Optional<Path> named) throws IOException {
    List<Mount> mounts =
        Files.readAllLines(self.resolve("mountinfo"), StandardCharsets.ISO_8859_1).stream()
            .filter(line -> line.contains(" - cgroup"))
            .map(Mount::parse)
            .toList();
    Map<String, Path> own = new HashMap<>();
    for (String line : Files.readAllLines(self.resolve("cgroup"))) {
      List<String> fields = Splitter.on(':').limit(3).splitToList(line);
      Splitter.on(',')
          .split(fields.get(1))
          .forEach(controller -> own.put(controller, Path.of(fields.get(2))));
    }
    if (!own.containsKey("memory")) {
      Mount mount =
          mounts.stream()
              .filter(found -> found.type().equals("cgroup2") && own.containsKey(""))
              .findFirst()
              .orElseThrow(() -> new IOException("none are mounted"));
      Path parent =
          named.isPresent()
              ? open(mount.resolve(named.get()))
              : openOwn(mount.resolve(requireNonNull(own.get(""))));
      return new Cgroups(
          Map.of(Cgroup.UNIFIED, parent), Path.of("/").resolve(mount.point().relativize(parent)));
    }
    Map<String, Path> parents = new HashMap<>();
    for (Mount mount : mounts) {
      for (String controller : VERSION_1) {
        if (mount.options().contains(controller) && !parents.containsKey(controller)) {
          parents.put(
              controller,
              writable(
                  Files.createDirectories(
                      mount.resolve(named.orElse(requireNonNull(own.get(controller)))))));
        }
      }
    }
    if (!parents.containsKey("memory")) {
      throw new IOException("the memory controller is not mounted");
    }
    return new Cgroups(parents, named.orElse(Path.of("")));
  }

  private static Path openOwn(Path own) throws IOException {
    if (own.endsWith(LEAF)) {
      return enable(writable(requireNonNull(own.getParent())));
    }
    String pid = Long.toString(ProcessHandle.current().pid());
    // systemd could not start a service again in a cgroup that has children with limits.
    if (Files.readAllLines(writable(own).resolve("cgroup.procs")).equals(List.of(pid))
        && !own.toString().endsWith(".service")) {
      Files.writeString(Files.createDirectories(own.resolve(LEAF)).resolve("cgroup.procs"), pid);
    }
    return enable(own);
  }

  private static Path open(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      open(requireNonNull(directory.getParent()));
      Files.createDirectories(directory);
    }
    return enable(writable(directory));
  }

  private static Path enable(Path directory) throws IOException {
    List<String> offered =
        Splitter.on(' ')
            .trimResults()
            .splitToList(Files.readString(directory.resolve("cgroup.controllers")));
    if (!offered.contains("memory")) {
      throw new IOException(directory + " lacks the memory controller");
    }
    try {
      Files.writeString(
          directory.resolve("cgroup.subtree_control"),
          VERSION_2.stream()
              .filter(offered::contains)
              .map(name -> "+" + name)
              .collect(Collectors.joining(" ")));
    } catch (IOException e) {
      throw new IOException(
          "%s cannot have children with limits: %s".formatted(directory, Causes.describe(e)));
    }
    return directory;
  }

  private static Path writable(Path directory) throws IOException {
    if (!Files.isWritable(directory)) {
      throw new IOException("this account cannot write in " + directory);
    }
    return directory;
  }
}
