package dev.bobbin.worker.node;

import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.os.Namespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a container from opening the device files of GPUs that it was not granted. */
public final class GpuFence {
  private static final Logger LOG = LoggerFactory.getLogger(GpuFence.class);
  private static final Pattern GPU = Pattern.compile("nvidia\\d+");
  private static final Pattern DRIVER = Pattern.compile("nvidia(ctl|-uvm|-uvm-tools|-modeset)");

  private static final String CLOSE =
      """
      while (($#)); do
        device=$1; shift
        [[ $device != -- ]] || exec "$@"
        mount -n --bind -o nodev "$device" "$device"
      done
      """;

  private final Gpus gpus;
  private final Path directory;
  private final boolean active;

  public GpuFence(Settings settings, Gpus gpus) throws IOException {
    this.gpus = gpus;
    directory = Path.of(settings.get(WorkerKeys.DEVICE_DIR));
    active = !gpus.indexes().isEmpty() && Namespaces.canMount();
    if (!active && !gpus.indexes().isEmpty()) {
      LOG.info(
          "GPUs are assigned, but not fenced off. That takes a worker that is root, and may make mount namespaces.");
    }
  }

  public Map<String, String> variables(List<Integer> granted) throws IOException {
    return gpus.variables(granted, active && !files(GPU).isEmpty());
  }

  /** The words to put before a plain process's command. */
  public List<String> prefix(List<Integer> granted) throws IOException {
    List<Path> own = filesOf(granted);
    List<String> closed =
        active
            ? files(GPU).stream().filter(file -> !own.contains(file)).map(Path::toString).toList()
            : List.of();
    return closed.isEmpty()
        ? List.of()
        : Namespaces.script(CLOSE, Stream.concat(closed.stream(), Stream.of("--")).toList());
  }

  /** What to put in an image. */
  public List<Path> devices(List<Integer> granted) throws IOException {
    return granted.isEmpty()
        ? List.of()
        : Stream.concat(filesOf(granted).stream().filter(Files::exists), files(DRIVER).stream())
            .toList();
  }

  private List<Path> filesOf(List<Integer> granted) {
    return granted.stream()
        .map(index -> directory.resolve("nvidia" + gpus.minors().getOrDefault(index, index)))
        .toList();
  }

  private List<Path> files(Pattern name) throws IOException {
    return FileTrees.list(directory).stream()
        .filter(file -> name.matcher(String.valueOf(file.getFileName())).matches())
        .toList();
  }
}
