package dev.bobbin.gateway.rpc;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Protos;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.service.apps.AppCounts;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.reports.AppReports;
import dev.bobbin.gateway.service.reports.ClusterReports;
import dev.bobbin.model.Caller;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetAllResourceProfilesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetAllResourceProfilesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetAllResourceTypeInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetAllResourceTypeInfoResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodeLabelsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodeLabelsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetLabelsToNodesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetLabelsToNodesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetNodesToLabelsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNodesToLabelsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueUserAclsInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueUserAclsInfoResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetClusterNodesResponsePBImpl;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.QueueACL;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueStatistics;
import org.apache.hadoop.yarn.api.records.QueueUserACLInfo;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationReportPBImpl;
import org.apache.hadoop.yarn.exceptions.YARNFeatureNotEnabledException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** The part of ApplicationClientProtocol that is about nodes, labels and queues. */
public record ClusterCalls(
    AppCounts counts,
    SchedulerClient scheduler,
    Authorizer authorizer,
    Apps apps,
    AppReports reports) {
  public void addTo(RpcMethods<ApplicationClientProtocol> rpc) {
    rpc.on(ApplicationClientProtocol::getClusterMetrics).call(this::getClusterMetrics);
    rpc.on(ApplicationClientProtocol::getClusterNodes).call(this::getClusterNodes);
    rpc.on(ApplicationClientProtocol::getQueueInfo).call(this::getQueueInfo);
    rpc.on(ApplicationClientProtocol::getQueueUserAcls).call(this::getQueueUserAcls);
    rpc.on(ApplicationClientProtocol::getNodeToLabels).call(this::getNodeToLabels);
    rpc.on(ApplicationClientProtocol::getLabelsToNodes).call(this::getLabelsToNodes);
    rpc.on(ApplicationClientProtocol::getClusterNodeLabels).call(this::getClusterNodeLabels);
    rpc.on(ApplicationClientProtocol::getResourceTypeInfo).call(this::getResourceTypeInfo);
    rpc.on(ApplicationClientProtocol::getResourceProfiles).call(this::getResourceProfiles);
  }

  private GetClusterMetricsResponse getClusterMetrics(GetClusterMetricsRequest request)
      throws YarnException, IOException {
    return GetClusterMetricsResponse.newInstance(
        ClusterReports.metrics(scheduler.describe(true, false)));
  }

  private GetClusterNodesResponse getClusterNodes(GetClusterNodesRequest request)
      throws YarnException, IOException {
    Set<String> states =
        request.getNodeStates().stream().map(Enum::name).collect(Collectors.toSet());
    return new GetClusterNodesResponsePBImpl(
        YarnServiceProtos.GetClusterNodesResponseProto.newBuilder()
            .addAllNodeReports(
                scheduler.nodeLoads().stream()
                    .filter(
                        node ->
                            states.isEmpty() || states.contains(node.view().shownPhase().name()))
                    .map(
                        node ->
                            Protos.report(
                                    node.view(),
                                    node.view().shownPhase(),
                                    node.used(),
                                    node.containers())
                                .build())
                    .toList())
            .build());
  }

  private GetQueueInfoResponse getQueueInfo(GetQueueInfoRequest request)
      throws YarnException, IOException {
    GetQueueInfoResponse response = Records.newRecord(GetQueueInfoResponse.class);
    List<ClusterView.QueueLoad> all = scheduler.queueLoads();
    List<Queue> found = scheduler.queues(all).named(requireNonNullElse(request.getQueueName(), ""));
    Map<String, ClusterView.QueueLoad> loads = ClusterReports.loads(all);
    if (found.size() == 1 && loads.containsKey(found.get(0).path())) {
      QueueInfo info =
          ClusterReports.queue(
              found.get(0),
              loads,
              !request.getIncludeChildQueues()
                  ? 0
                  : request.getRecursive() ? Integer.MAX_VALUE : 1);
      if (request.getIncludeApplications()) {
        Authorizer.Viewer viewer = authorizer.viewer(RpcUsers.name());
        AppFilter live =
            AppFilter.liveIn(
                found.get(0).andDescendants().map(Queue::path).collect(Collectors.toSet()));
        info.setApplications(
            reports.applications(viewer, apps.list(live, Long.MAX_VALUE, viewer::mayView)).stream()
                .<ApplicationReport>map(ApplicationReportPBImpl::new)
                .toList());
      }
      Refusals.storing(() -> withTotals(info));
      response.setQueueInfo(info);
    }
    return response;
  }

  private GetQueueUserAclsInfoResponse getQueueUserAcls(GetQueueUserAclsInfoRequest request)
      throws YarnException, IOException {
    Queues queues = scheduler.queues(scheduler.queueLoads());
    Caller caller = authorizer.caller(RpcUsers.name());
    return GetQueueUserAclsInfoResponse.newInstance(
        queues
            .root()
            .andDescendants()
            .map(
                queue ->
                    QueueUserACLInfo.newInstance(
                        queue.path(),
                        queues.mayAdminister(caller, queue.path())
                            ? List.of(QueueACL.values())
                            : queues.maySubmit(caller, queue.path())
                                ? List.of(QueueACL.SUBMIT_APPLICATIONS)
                                : List.of()))
            .toList());
  }

  private GetNodesToLabelsResponse getNodeToLabels(GetNodesToLabelsRequest request)
      throws YarnException, IOException {
    return GetNodesToLabelsResponse.newInstance(
        scheduler.labelledNodes().stream()
            .collect(
                Collectors.toMap(node -> Convert.nodeId(node.id()), node -> Set.of(node.label()))));
  }

  private GetLabelsToNodesResponse getLabelsToNodes(GetLabelsToNodesRequest request)
      throws YarnException, IOException {
    Set<String> wanted = request.getNodeLabels();
    return GetLabelsToNodesResponse.newInstance(
        scheduler.labelledNodes().stream()
            .filter(node -> wanted.isEmpty() || wanted.contains(node.label()))
            .collect(
                Collectors.groupingBy(
                    NodeInfo::label,
                    Collectors.mapping(node -> Convert.nodeId(node.id()), Collectors.toSet()))));
  }

  private GetClusterNodeLabelsResponse getClusterNodeLabels(GetClusterNodeLabelsRequest request)
      throws YarnException, IOException {
    return GetClusterNodeLabelsResponse.newInstance(
        scheduler.labels().stream().map(NodeLabel::newInstance).toList());
  }

  private GetAllResourceTypeInfoResponse getResourceTypeInfo(
      GetAllResourceTypeInfoRequest request) {
    GetAllResourceTypeInfoResponse response = GetAllResourceTypeInfoResponse.newInstance();
    response.setResourceTypeInfo(ResourceUtils.getResourcesTypeInfo());
    return response;
  }

  /** Under this type, which clients take for "none" and go on. */
  @SuppressWarnings("DoNotCallSuggester") // Clients call it, over RPC.
  private GetAllResourceProfilesResponse getResourceProfiles(GetAllResourceProfilesRequest request)
      throws YarnException {
    throw new YARNFeatureNotEnabledException(
        "Bobbin does not support ApplicationClientProtocol.getResourceProfiles.");
  }

  /** Adds the counts over the stored history, which {@code yarn top} shows. */
  private QueueInfo withTotals(QueueInfo queue) {
    QueueStatistics statistics = queue.getQueueStatistics();
    String path = queue.getQueuePath();
    statistics.setNumAppsSubmitted(counts.inQueue(path, AppPhase.values()));
    statistics.setNumAppsCompleted(counts.inQueue(path, AppPhase.FINISHED));
    statistics.setNumAppsKilled(counts.inQueue(path, AppPhase.KILLED));
    statistics.setNumAppsFailed(counts.inQueue(path, AppPhase.FAILED));
    statistics.setNumActiveUsers(counts.usersIn(path));
    queue.setQueueStatistics(statistics);
    queue.getChildQueues().forEach(this::withTotals);
    return queue;
  }
}
