package dev.bobbin.worker.process;

import com.google.common.base.Splitter;
import dev.bobbin.worker.os.KernelFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The machine's listening TCP sockets at one moment. */
public final class ListeningPorts {
  private static final String LISTEN = "0A";

  private final Map<Path, Integer> bySocket = new HashMap<>();

  public ListeningPorts() {
    Stream.of("tcp", "tcp6")
        .flatMap(table -> KernelFiles.read(Path.of("/proc/net", table)).lines())
        .map(Splitter.on(' ').omitEmptyStrings()::splitToList)
        .filter(fields -> fields.get(3).equals(LISTEN))
        .forEach(
            fields ->
                bySocket.put(
                    Path.of("socket:[" + fields.get(9) + "]"),
                    Integer.parseInt(fields.get(1).substring(fields.get(1).indexOf(':') + 1), 16)));
  }

  public List<Integer> of(Set<ProcessTable.Row> processes) throws IOException {
    Set<Integer> ports = new TreeSet<>();
    for (ProcessTable.Row process : processes) {
      process.openFiles().stream()
          .filter(bySocket::containsKey)
          .map(bySocket::get)
          .forEach(ports::add);
    }
    return List.copyOf(ports);
  }
}
