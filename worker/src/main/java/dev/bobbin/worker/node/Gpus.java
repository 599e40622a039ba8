package dev.bobbin.worker.node;

import com.google.common.base.Splitter;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.Syntax;
import dev.bobbin.settings.WorkerKeys;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;

/**
 * The worker's GPUs, by their indexes in the order of the PCI bus, as nvidia-smi lists them. {@code
 * minors} has those whose device file has another number.
 */
public record Gpus(List<Integer> indexes, Map<Integer, Integer> minors) {
  static final String RESOURCE = "yarn.io/gpu";
  private static final int MAX_DEVICES = 1024;

  static Gpus of(Settings settings) {
    List<String> listed = settings.get(WorkerKeys.GPU_DEVICES);
    boolean plugin = settings.get(WorkerKeys.PLUGINS).contains(RESOURCE);
    if (listed.equals(List.of("auto"))) {
      int count = count(settings, MAX_DEVICES).orElse(plugin ? deviceFiles(settings) : 0);
      return new Gpus(IntStream.range(0, count).boxed().toList(), Map.of());
    }
    if (!listed.stream().allMatch(device -> device.matches("\\d{1,4}(:\\d{1,4})?"))) {
      throw settings.invalid(WorkerKeys.GPU_DEVICES, "auto, or a list of INDEX or INDEX:MINOR");
    }
    List<Integer> indexes =
        listed.stream()
            .map(device -> Integer.valueOf(device.replaceFirst(":.*", "")))
            .distinct()
            .toList();
    Map<Integer, Integer> minors = new HashMap<>();
    listed.stream()
        .map(Splitter.on(':')::splitToList)
        .filter(parts -> parts.size() == 2)
        .forEach(parts -> minors.put(Integer.valueOf(parts.get(0)), Integer.valueOf(parts.get(1))));
    return new Gpus(
        indexes.subList(0, count(settings, indexes.size()).orElse(indexes.size())), minors);
  }

  /**
   * Read from the wire form, for Hadoop's record drops the types that this JVM has not heard of.
   */
  public static long grantedBy(ContainerTokenIdentifier grant) {
    return grant.getProto().getResource().getResourceValueMapList().stream()
        .filter(type -> type.getKey().equals(RESOURCE))
        .mapToLong(ResourceInformationProto::getValue)
        .sum();
  }

  public List<Integer> choose(ContainerTokenIdentifier grant, Set<Integer> taken)
      throws IOException {
    long wanted = grantedBy(grant);
    List<Integer> free =
        indexes.stream().filter(index -> !taken.contains(index)).limit(wanted).toList();
    if (free.size() < wanted) {
      throw new IOException(
          "%s was granted %d GPUs, but only %d of this worker's %d are free."
              .formatted(grant.getContainerID(), wanted, free.size(), indexes.size()));
    }
    return free;
  }

  /**
   * On a worker with GPUs, a container that was granted none sees none. CUDA numbers only the
   * devices that it can open.
   */
  public Map<String, String> variables(List<Integer> chosen, boolean fenced) {
    return indexes.isEmpty() && chosen.isEmpty()
        ? Map.of()
        : Map.of(
            "CUDA_DEVICE_ORDER",
            "PCI_BUS_ID",
            "CUDA_VISIBLE_DEVICES",
            (fenced ? IntStream.range(0, chosen.size()).boxed() : chosen.stream())
                .map(String::valueOf)
                .collect(Collectors.joining(",")));
  }

  private static Optional<Integer> count(Settings settings, int most) {
    return settings.find(WorkerKeys.RESOURCE_AMOUNT.named(RESOURCE).as(Syntax.integer(0, most)));
  }

  private static int deviceFiles(Settings settings) {
    String[] devices =
        new File(settings.get(WorkerKeys.DEVICE_DIR))
            .list((directory, name) -> name.matches("nvidia\\d+"));
    if (devices == null) {
      throw new SetupException(
          "Cannot list %s to count the GPUs. Name them in %s."
              .formatted(settings.get(WorkerKeys.DEVICE_DIR), WorkerKeys.GPU_DEVICES));
    }
    return devices.length;
  }
}
