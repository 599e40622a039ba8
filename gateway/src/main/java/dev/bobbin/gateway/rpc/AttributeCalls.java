package dev.bobbin.gateway.rpc;

import com.google.common.collect.Maps;
import dev.bobbin.gateway.core.Attributes;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.model.NodeView;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetAttributesToNodesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetAttributesToNodesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodeAttributesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetNodesToAttributesResponse;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.NodeAttributeInfo;
import org.apache.hadoop.yarn.api.records.NodeAttributeKey;
import org.apache.hadoop.yarn.api.records.NodeToAttributeValue;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of ApplicationClientProtocol that is about node attributes. */
public record AttributeCalls(SchedulerClient scheduler) {
  public void addTo(RpcMethods<ApplicationClientProtocol> rpc) {
    rpc.on(ApplicationClientProtocol::getClusterNodeAttributes)
        .call(
            request ->
                GetClusterNodeAttributesResponse.newInstance(
                    byHost().values().stream()
                        .flatMap(Set::stream)
                        .map(NodeAttributeInfo::newInstance)
                        .collect(Collectors.toSet())));
    rpc.on(ApplicationClientProtocol::getNodesToAttributes)
        .call(
            request ->
                GetNodesToAttributesResponse.newInstance(
                    Maps.filterKeys(
                        byHost(),
                        host ->
                            request.getHostNames().isEmpty()
                                || request.getHostNames().stream()
                                    .anyMatch(host::equalsIgnoreCase))));
    rpc.on(ApplicationClientProtocol::getAttributesToNodes).call(this::getAttributesToNodes);
  }

  private GetAttributesToNodesResponse getAttributesToNodes(GetAttributesToNodesRequest request)
      throws YarnException, IOException {
    Map<NodeAttributeKey, List<NodeToAttributeValue>> hosts = new HashMap<>();
    byHost()
        .forEach(
            (host, attributes) ->
                attributes.stream()
                    .filter(
                        attribute ->
                            request.getNodeAttributes().isEmpty()
                                || request
                                    .getNodeAttributes()
                                    .contains(attribute.getAttributeKey()))
                    .forEach(
                        attribute ->
                            hosts
                                .computeIfAbsent(
                                    attribute.getAttributeKey(), key -> new ArrayList<>())
                                .add(
                                    NodeToAttributeValue.newInstance(
                                        host, attribute.getAttributeValue()))));
    return GetAttributesToNodesResponse.newInstance(hosts);
  }

  private Map<String, Set<NodeAttribute>> byHost() throws YarnException, IOException {
    Map<String, Set<NodeAttribute>> hosts = new TreeMap<>();
    scheduler.presentNodes().stream()
        .map(NodeView::info)
        .filter(node -> !node.attributes().isEmpty())
        .forEach(
            node ->
                hosts
                    .computeIfAbsent(node.host(), host -> new HashSet<>())
                    .addAll(Attributes.of(node)));
    return hosts;
  }
}
