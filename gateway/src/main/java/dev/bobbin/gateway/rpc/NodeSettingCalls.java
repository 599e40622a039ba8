package dev.bobbin.gateway.rpc;

import dev.bobbin.gateway.core.Attributes;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.service.admin.NodeSettings;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Resources;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.api.records.impl.pb.ProtoUtils;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.protocolrecords.AddToClusterNodeLabelsRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.AddToClusterNodeLabelsResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.AttributeMappingOperationType;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeToAttributes;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodesToAttributesMappingRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodesToAttributesMappingResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RemoveFromClusterNodeLabelsRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RemoveFromClusterNodeLabelsResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.ReplaceLabelsOnNodeRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.ReplaceLabelsOnNodeResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.UpdateNodeResourceRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.UpdateNodeResourceResponse;

/** The part of the administration protocol that sets labels, attributes and nodes' capacities. */
public record NodeSettingCalls(NodeSettings nodes) {
  public RpcMethods<ResourceManagerAdministrationProtocol> addTo(
      RpcMethods<ResourceManagerAdministrationProtocol> rpc) {
    rpc.on(ResourceManagerAdministrationProtocol::addToClusterNodeLabels).call(this::add);
    rpc.on(ResourceManagerAdministrationProtocol::removeFromClusterNodeLabels).call(this::remove);
    rpc.on(ResourceManagerAdministrationProtocol::replaceLabelsOnNode).call(this::replace);
    rpc.on(ResourceManagerAdministrationProtocol::updateNodeResource).call(this::resize);
    rpc.on(ResourceManagerAdministrationProtocol::mapAttributesToNodes).call(this::mapAttributes);
    return rpc;
  }

  private NodesToAttributesMappingResponse mapAttributes(NodesToAttributesMappingRequest request)
      throws YarnException, IOException {
    Map<String, Map<String, String>> byHost = new TreeMap<>();
    for (NodeToAttributes node : request.getNodesToAttributes()) {
      byHost
          .computeIfAbsent(node.getNode(), host -> new TreeMap<>())
          .putAll(Attributes.from(node.getNodeAttributes(), NodeInfo.CENTRAL));
    }
    nodes.changeAttributes(
        RpcUsers.name(),
        byHost,
        (held, given) -> {
          AttributeMappingOperationType operation = request.getOperation();
          held.keySet()
              .removeIf(
                  name ->
                      operation == AttributeMappingOperationType.REPLACE
                          || given.containsKey(name));
          held.putAll(operation == AttributeMappingOperationType.REMOVE ? Map.of() : given);
        });
    return NodesToAttributesMappingResponse.newInstance();
  }

  private AddToClusterNodeLabelsResponse add(AddToClusterNodeLabelsRequest request)
      throws YarnException, IOException {
    if (!request.getNodeLabels().stream().allMatch(NodeLabel::isExclusive)) {
      throw Refusals.unsupported("labels with exclusive=false");
    }
    nodes.addLabels(
        RpcUsers.name(), request.getNodeLabels().stream().map(NodeLabel::getName).toList());
    return AddToClusterNodeLabelsResponse.newInstance();
  }

  private RemoveFromClusterNodeLabelsResponse remove(RemoveFromClusterNodeLabelsRequest request)
      throws YarnException, IOException {
    nodes.removeLabels(RpcUsers.name(), List.copyOf(request.getNodeLabels()));
    return RemoveFromClusterNodeLabelsResponse.newInstance();
  }

  private ReplaceLabelsOnNodeResponse replace(ReplaceLabelsOnNodeRequest request)
      throws YarnException, IOException {
    Map<String, Set<String>> labels = new TreeMap<>();
    request.getNodeToLabels().forEach((node, names) -> labels.put(nodeOrHost(node), names));
    nodes.relabel(RpcUsers.name(), labels);
    return ReplaceLabelsOnNodeResponse.newInstance();
  }

  private UpdateNodeResourceResponse resize(UpdateNodeResourceRequest request)
      throws YarnException, IOException {
    Map<String, Resources> sizes = new TreeMap<>();
    for (Map.Entry<NodeId, ResourceOption> wish : request.getNodeResourceMap().entrySet()) {
      if (wish.getValue().getOverCommitTimeout() >= 0) {
        throw Refusals.unsupported("an overcommit timeout in updateNodeResource");
      }
      sizes.put(
          nodeOrHost(wish.getKey()),
          Convert.resources(ProtoUtils.convertToProtoFormat(wish.getValue().getResource())));
    }
    nodes.resize(RpcUsers.name(), sizes);
    return UpdateNodeResourceResponse.newInstance();
  }

  private static String nodeOrHost(NodeId node) {
    return node.getPort() == 0 ? node.getHost() : node.toString();
  }
}
