package dev.bobbin.worker.node;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.sun.management.OperatingSystemMXBean;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SiteFiles;
import dev.bobbin.settings.Syntax;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.ImageVariables;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.NodeAttributeType;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.impl.pb.ResourcePBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceTypesProto;
import org.apache.hadoop.yarn.util.UnitsConversionUtil;
import org.jspecify.annotations.Nullable;

/**
 * What the worker registers with.
 *
 * @param labels null leaves the node's labels to the manager
 */
public record NodeOffer(
    NodeId id,
    int httpPort,
    Resource resources,
    Gpus gpus,
    @Nullable Set<NodeLabel> labels,
    Map<String, String> attributes) {
  private static final String TYPE_PREFIX = WorkerKeys.RESOURCE_AMOUNT.named("").key();
  private static final Pattern AMOUNT = Pattern.compile("(\\d{1,18}) *([pnumkMGTP]|[KMGTP]i)?");
  private static final Pattern ATTRIBUTE =
      Pattern.compile("(?i)([0-9a-z][\\w.-]{0,254}) *, *STRING *, *([0-9a-z][\\w.-]{0,254})?");
  private static final int MIN_DETECTED_VCORES = 8;

  public static NodeOffer of(Settings settings) {
    Optional<String> label = settings.find(WorkerKeys.LABEL);
    if (label.isPresent() && !label.get().matches("[0-9a-zA-Z][\\w-]{0,254}")) {
      throw settings.invalid(WorkerKeys.LABEL, "one label of letters, digits, - and _");
    }
    Settings withFile = withNodeResourcesFile(settings);
    Gpus gpus = Gpus.of(withFile);
    return new NodeOffer(
        NodeId.fromString(Endpoint.WORKER.address(settings)),
        Endpoint.WORKER_WEB.configured(settings).getPort(),
        resources(
            gpus.indexes().isEmpty()
                ? withFile
                : withFile.with(
                    WorkerKeys.RESOURCE_AMOUNT.named(Gpus.RESOURCE),
                    Integer.toString(gpus.indexes().size()))),
        gpus,
        label.map(name -> Set.of(NodeLabel.newInstance(name))).orElse(null),
        attributes(settings));
  }

  public NodeOffer with(String attribute, String value) {
    Map<String, String> all = new TreeMap<>(attributes);
    all.put(attribute, value);
    return new NodeOffer(id, httpPort, resources, gpus, labels, all);
  }

  public Set<NodeAttribute> attributeRecords() {
    return attributes.entrySet().stream()
        .map(
            entry ->
                NodeAttribute.newInstance(
                    NodeAttribute.PREFIX_DISTRIBUTED,
                    entry.getKey(),
                    NodeAttributeType.STRING,
                    entry.getValue()))
        .collect(Collectors.toSet());
  }

  private static Map<String, String> attributes(Settings settings) {
    Map<String, String> attributes = new TreeMap<>();
    for (String text :
        Splitter.on(':')
            .trimResults()
            .omitEmptyStrings()
            .split(settings.find(WorkerKeys.ATTRIBUTES).orElse(""))) {
      Matcher parts = ATTRIBUTE.matcher(text);
      if (!parts.matches() || parts.group(1).equals(ImageVariables.ATTRIBUTE)) {
        throw settings.invalid(
            WorkerKeys.ATTRIBUTES, "a list such as rack,STRING,a:disk,STRING,ssd");
      }
      attributes.put(parts.group(1), requireNonNullElse(parts.group(2), ""));
    }
    return attributes;
  }

  private static Settings withNodeResourcesFile(Settings settings) {
    Map<String, String> file = new TreeMap<>();
    settings
        .directory()
        .ifPresent(
            directory -> file.putAll(SiteFiles.read(directory.resolve("node-resources.xml"))));
    file.keySet().removeAll(settings.site().keySet());
    return settings.with(file);
  }

  private static Resource resources(Settings settings) {
    // The JVM's figures follow the limits of its cgroup.
    long machineMb =
        ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize()
            >> 20;
    int cores = Runtime.getRuntime().availableProcessors();
    ResourceProto.Builder offer =
        ResourceProto.newBuilder()
            .setMemory(amount(settings, WorkerKeys.MEMORY_MB, (int) (machineMb * 8 / 10)))
            .setVirtualCores(
                amount(settings, WorkerKeys.VCORES, Math.max(MIN_DETECTED_VCORES, cores)));
    for (String key : settings.site().keySet()) {
      Optional<String> value = key.startsWith(TYPE_PREFIX) ? settings.text(key) : Optional.empty();
      if (value.isEmpty()) {
        continue;
      }
      Matcher amount = AMOUNT.matcher(value.get());
      if (!amount.matches()) {
        throw settings.invalid(key, "a whole number, with or without a unit such as G or Gi");
      }
      long count = Long.parseLong(amount.group(1));
      String unit = requireNonNullElse(amount.group(2), "");
      String name = key.substring(TYPE_PREFIX.length());
      switch (name) {
        case "memory-mb" ->
            offer.setMemory(
                unit.isEmpty() ? count : UnitsConversionUtil.convert(unit, "Mi", count));
        case "vcores" ->
            offer.setVirtualCores(
                settings
                    .find(WorkerKeys.RESOURCE_AMOUNT.named(name).as(Syntax.POSITIVE))
                    .orElseThrow());
        default ->
            offer.addResourceValueMap(
                ResourceInformationProto.newBuilder()
                    .setKey(name)
                    .setValue(count)
                    .setUnits(unit)
                    .setType(ResourceTypesProto.COUNTABLE));
      }
    }
    ResourceProto proto = offer.build();
    // Hadoop drops the types that are missing from a JVM-wide table, which is the manager's to
    // fill.
    return new ResourcePBImpl(proto.toBuilder().clearResourceValueMap().build()) {
      @Override
      public synchronized ResourceProto getProto() {
        return proto;
      }
    };
  }

  /** YARN's own default, -1, also asks for detection. */
  private static int amount(Settings settings, Setting<Integer> setting, int detected) {
    return settings.find(setting.as(Syntax.TEXT)).equals(Optional.of("-1"))
        ? detected
        : settings.find(setting).orElse(detected);
  }
}
