package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.worker.node.NodeOffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the script that becomes a container's process, with YARN's environment and quoting. */
public final class LaunchScript {
  static final String STDERR = "prelaunch.err";
  private static final String ENTERABLE = "# With arguments, it runs those instead.";
  private static final Map<String, String> PROGRAMS =
      Map.of("JAVA_HOME", "bin/java", "BOBBIN_HOME", "bin/bobbin");
  private static final Pattern SECRET = Pattern.compile("(BOBBIN|HADOOP)_TOKEN.*");
  private static final Pattern REFERENCE = Pattern.compile("\\\\.|\\$(?:\\{#?)?([A-Za-z_]\\w*)");
  private static final String ADD_OPENS =
      "--add-opens=java.base/java.lang=ALL-UNNAMED"
          + " --add-exports=java.base/sun.net.dns=ALL-UNNAMED"
          + " --add-exports=java.base/sun.net.util=ALL-UNNAMED";

  /** Variables that an application may override. */
  private final Map<String, String> inherited = new LinkedHashMap<>();

  /** Variables that it may not. */
  private final Map<String, String> fixed = new LinkedHashMap<>();

  private final AdminEnv admin;
  private final List<Path> shared;

  public LaunchScript(
      Settings settings,
      NodeOffer node,
      Map<String, String> workerEnvironment,
      Path confDir,
      Path hadoopLibDir) {
    shared = List.of(confDir.toAbsolutePath(), hadoopLibDir.toAbsolutePath());
    admin = new AdminEnv(settings, workerEnvironment);
    inherited.put("JAVA_HOME", System.getProperty("java.home"));
    Stream.concat(settings.get(WorkerKeys.ENV_WHITELIST).stream(), Stream.of("BOBBIN_HOME"))
        .filter(
            name ->
                !SECRET.matcher(name).matches()
                    && !workerEnvironment.getOrDefault(name, "").isEmpty())
        .forEach(name -> inherited.put(name, workerEnvironment.get(name)));
    inherited.put("HADOOP_CONF_DIR", confDir.toAbsolutePath().toString());
    inherited.put("BOBBIN_HADOOP_LIB", hadoopLibDir.toAbsolutePath().toString());
    fixed.put("NM_HOST", node.id().getHost());
    fixed.put("NM_PORT", Integer.toString(node.id().getPort()));
    fixed.put("NM_HTTP_PORT", Integer.toString(node.httpPort()));
    fixed.put("HOME", settings.get(WorkerKeys.USER_HOME));
  }

  /** The worker's directories that every container may read. */
  List<Path> sharedDirectories() {
    return shared;
  }

  /**
   * Runs a command, where the script would run the container's own. A script that cannot do so is
   * left alone.
   */
  static List<String> entrance(Path script) {
    return List.of(
        "/bin/bash",
        "-c",
        "{ read -r; read -r; } <\"$0\"; [[ $REPLY == "
            + literal(ENTERABLE)
            + " ]] && exec /bin/bash \"$0\" \"$@\"; echo 'This container cannot be entered.' >&2; exit 126",
        script.toString());
  }

  /** The programs that the worker points this container at, and that the job has not replaced. */
  List<Path> programsFor(Launch launch) {
    return PROGRAMS.entrySet().stream()
        .filter(
            program ->
                inherited.containsKey(program.getKey())
                    && !launch.environment().containsKey(program.getKey()))
        .map(program -> Path.of(inherited.get(program.getKey()), program.getValue()))
        .sorted()
        .toList();
  }

  /** {@code particular} holds the variables that the worker sets for this container alone. */
  String text(
      Launch launch, Map<String, String> particular, Path workDir, Path logDir, boolean inImage) {
    Map<String, String> owned = new LinkedHashMap<>(fixed);
    owned.putAll(particular);
    owned.put("PRELAUNCH_OUT", logDir.resolve("prelaunch.out").toString());
    owned.put("PRELAUNCH_ERR", logDir.resolve(STDERR).toString());
    Map<String, String> own = new LinkedHashMap<>();
    admin
        .addTo(launch.environment())
        .forEach((name, value) -> own.put(name, expand(value, logDir)));
    own.keySet().removeAll(owned.keySet());
    own.remove("JVM_PID");

    List<String> lines = new ArrayList<>(List.of("#!/bin/bash", ENTERABLE, "set -o pipefail -e"));
    lines.add(
        "(($#)) || exec >%s 2>%s"
            .formatted(literal(logDir + "/prelaunch.out"), literal(logDir + "/" + STDERR)));
    // Entered here, with the container's rights and not the worker's.
    lines.add("cd " + literal(workDir.toString()) + "; unset OLDPWD");
    inherited.forEach(
        (name, value) -> {
          if (!own.containsKey(name)) {
            // An image knows better where its own programs are.
            lines.add(
                "export "
                    + name
                    + "="
                    + (inImage ? "${" + name + ":-" + literal(value) + "}" : literal(value)));
          }
        });
    owned.forEach((name, value) -> lines.add("export " + name + "=" + literal(value)));
    lines.add("export JVM_PID=\"$$\"");
    // Unescaped on purpose: applications count on the shell to evaluate values once, and the
    // command twice.
    referencedFirst(own)
        .forEach(name -> lines.add("export " + name + "=\"" + own.get(name) + "\""));
    if (own.containsKey(TaskNotes.HOME_VARIABLE)) {
      lines.add("export HOME=$" + TaskNotes.HOME_VARIABLE + "; unset " + TaskNotes.HOME_VARIABLE);
    }
    lines.add("(($# == 0)) || exec \"$@\"");
    lines.add("exec /bin/bash -c \"" + expand(String.join(" ", launch.commands()), logDir) + "\"");
    return String.join("\n", lines) + "\n";
  }

  private static String expand(String text, Path logDir) {
    return text.replace("<LOG_DIR>", logDir.toString())
        .replace("<CPS>", ":")
        .replace("<ADD_OPENS>", ADD_OPENS)
        .replace("{{", "$")
        .replace("}}", "");
  }

  static String literal(String value) {
    return "'" + value.replace("'", "'\\''") + "'";
  }

  /** Depth first, on a stack of its own: a chain of references may be as long as the map. */
  private static List<String> referencedFirst(Map<String, String> variables) {
    List<String> ordered = new ArrayList<>();
    Map<String, Matcher> begun = new HashMap<>();
    Deque<String> path = new ArrayDeque<>();
    Consumer<@Nullable String> visit =
        name -> {
          String value = name == null ? null : variables.get(name);
          if (value != null && !begun.containsKey(name)) {
            begun.put(name, REFERENCE.matcher(value));
            path.push(name);
          }
        };
    for (String name : variables.keySet()) {
      visit.accept(name);
      while (!path.isEmpty()) {
        Matcher references = requireNonNull(begun.get(path.peek()));
        if (references.find()) {
          visit.accept(references.group(1));
        } else {
          ordered.add(path.pop());
        }
      }
    }
    return ordered;
  }
}
