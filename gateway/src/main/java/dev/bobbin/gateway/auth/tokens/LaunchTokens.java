package dev.bobbin.gateway.auth.tokens;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Grant;
import dev.bobbin.gateway.core.Protos;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.NodeId;
import java.util.Set;
import org.apache.hadoop.security.proto.SecurityProtos.TokenProto;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.UnsafeByteOperations;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerTypeProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ExecutionTypeProto;
import org.apache.hadoop.yarn.proto.YarnProtos.LogAggregationContextProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.ContainerTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.NMTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.NMTokenProto;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.jspecify.annotations.Nullable;

/** Signs what a master shows to a worker, in its wire form. One serves one reply. */
public final class LaunchTokens {
  private static final ByteString CONTAINER_KIND =
      ByteString.copyFromUtf8(ContainerTokenIdentifier.KIND.toString());
  private static final ByteString NODE_KIND =
      ByteString.copyFromUtf8(NMTokenIdentifier.KIND.toString());

  private final KeyRing.Key containerKey;
  private final KeyRing.Key nodeKey;
  private final ContainerTokenIdentifierProto common;

  LaunchTokens(
      KeyRing.Key containerKey,
      KeyRing.Key nodeKey,
      String user,
      long firstEpoch,
      long lifetimeMs,
      Set<String> tags,
      @Nullable LogPatterns logs) {
    this.containerKey = containerKey;
    this.nodeKey = nodeKey;
    long now = System.currentTimeMillis();
    ContainerTokenIdentifierProto.Builder shared =
        ContainerTokenIdentifierProto.newBuilder()
            .setAppSubmitterBytes(ByteString.copyFromUtf8(user))
            .setCreationTime(now)
            .setExpiryTimeStamp(now + lifetimeMs)
            .setMasterKeyId(containerKey.id())
            .setRmIdentifier(firstEpoch)
            .setExecutionType(ExecutionTypeProto.GUARANTEED)
            .addAllAllocationTags(tags);
    if (logs != null) {
      shared.setLogAggregationContext(
          LogAggregationContextProto.newBuilder()
              .setIncludePattern(logs.include())
              .setExcludePattern(logs.exclude())
              .setRolledLogsIncludePattern(logs.rolledInclude())
              .setRolledLogsExcludePattern(logs.rolledExclude()));
    }
    common = shared.build();
  }

  /** The container as its master gets it, with the token that lets a worker start it. */
  public ContainerProto container(Allocation allocation) {
    Grant grant = allocation.grant();
    ContainerIdProto id = Protos.of(allocation.id());
    ResourceProto size = Protos.of(grant.size());
    PriorityProto priority = PriorityProto.newBuilder().setPriority(grant.key().priority()).build();
    byte[] identifier =
        common.toBuilder()
            .setContainerId(id)
            .setVersion(allocation.version())
            .setNmHostAddr(grant.node().toString())
            .setResource(size)
            .setPriority(priority)
            .setNodeLabelExpression(grant.label())
            .setContainerType(
                allocation.master()
                    ? ContainerTypeProto.APPLICATION_MASTER
                    : ContainerTypeProto.TASK)
            .setAllocationRequestId(grant.key().id())
            .build()
            .toByteArray();
    return ContainerProto.newBuilder()
        .setId(id)
        .setVersion(allocation.version())
        .setNodeId(Protos.nodeId(grant.node()))
        .setNodeHttpAddress(grant.httpAddress())
        .setResource(size)
        .setPriority(priority)
        .setExecutionType(ExecutionTypeProto.GUARANTEED)
        .setAllocationRequestId(grant.key().id())
        .setContainerToken(sign(identifier, containerKey, CONTAINER_KIND, grant.node().toString()))
        .build();
  }

  public NMTokenProto node(AttemptId attempt, NodeId node) {
    NodeIdProto id = Protos.nodeId(node);
    byte[] identifier =
        NMTokenIdentifierProto.newBuilder()
            .setAppAttemptId(Protos.of(attempt))
            .setNodeId(id)
            .setAppSubmitterBytes(common.getAppSubmitterBytes())
            .setKeyId(nodeKey.id())
            .build()
            .toByteArray();
    return NMTokenProto.newBuilder()
        .setNodeId(id)
        .setToken(sign(identifier, nodeKey, NODE_KIND, node.toString()))
        .build();
  }

  private static TokenProto sign(
      byte[] identifier, KeyRing.Key key, ByteString kind, String service) {
    return TokenProto.newBuilder()
        .setIdentifier(UnsafeByteOperations.unsafeWrap(identifier))
        .setPassword(
            UnsafeByteOperations.unsafeWrap(SecretManager.createPassword(identifier, key.secret())))
        .setKindBytes(kind)
        .setService(service)
        .build();
  }
}
