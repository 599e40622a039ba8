package dev.bobbin.gateway.core;

import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Resources;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.proto.YarnProtos;
import org.apache.hadoop.yarn.util.UnitsConversionUtil;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.jspecify.annotations.Nullable;

/** Converts between YARN's records and Bobbin's values. */
public final class Convert {
  private Convert() {}

  public static AppId app(ApplicationId id) {
    return new AppId(id.getClusterTimestamp(), id.getId());
  }

  public static AttemptId attempt(ApplicationAttemptId id) {
    return app(id.getApplicationId()).attempt(id.getAttemptId());
  }

  public static ContainerKey container(ContainerId id) {
    return attempt(id.getApplicationAttemptId()).container(id.getContainerId());
  }

  /** An id from a caller. One that Bobbin cannot have issued never reaches an actor. */
  public static AppId knownApp(@Nullable ApplicationId id) throws ApplicationNotFoundException {
    if (id == null || !isWellFormed(id)) {
      throw new ApplicationNotFoundException("Application %s does not exist.".formatted(id));
    }
    return app(id);
  }

  public static boolean isWellFormed(ApplicationId id) {
    return isWellFormed(app(id));
  }

  public static boolean isWellFormed(AppId id) {
    return id.cluster() >= 0 && id.cluster() < 1e17 && id.number() >= 0 && id.number() < 1e9;
  }

  public static ApplicationId yarn(AppId id) {
    return ApplicationId.newInstance(id.cluster(), id.number());
  }

  public static ApplicationAttemptId yarn(AttemptId id) {
    return ApplicationAttemptId.newInstance(yarn(id.app()), id.number());
  }

  public static ContainerId yarn(ContainerKey id) {
    return ContainerId.newContainerId(yarn(id.attempt()), id.number());
  }

  public static org.apache.hadoop.yarn.api.records.NodeId nodeId(NodeId node) {
    return org.apache.hadoop.yarn.api.records.NodeId.newInstance(node.host(), node.port());
  }

  /**
   * Read from the wire form, because Hadoop's record silently drops types that it was not told of.
   */
  public static Resources resources(YarnProtos.ResourceProto proto) {
    Map<String, Long> named = new HashMap<>();
    for (YarnProtos.ResourceInformationProto entry : proto.getResourceValueMapList()) {
      String name = entry.getKey();
      if (entry.getValue() != 0
          && !name.equals(Resources.MEMORY)
          && !name.equals(Resources.VCORES)) {
        ResourceInformation known = ResourceUtils.getResourceTypes().get(name);
        named.put(
            name,
            known == null
                ? entry.getValue()
                : UnitsConversionUtil.convert(
                    entry.getUnits(), known.getUnits(), entry.getValue()));
      }
    }
    return new Resources(
        proto.getMemory(), proto.getVirtualCores(), named.isEmpty() ? Map.of() : named);
  }

  public static Resource yarn(Resources size) {
    Resource resource =
        Resource.newInstance(size.memoryMb(), (int) Math.min(Integer.MAX_VALUE, size.vcores()));
    size.named()
        .forEach(
            (name, amount) -> {
              if (ResourceUtils.getResourceTypeIndex().containsKey(name)) {
                resource.setResourceValue(name, amount);
              }
            });
    return resource;
  }
}
