package dev.bobbin.gateway.rpc;

import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.service.admin.AccessRefresh;
import dev.bobbin.gateway.service.admin.Admin;
import dev.bobbin.model.NodePhase;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.DecommissionType;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.protocolrecords.CheckForDecommissioningNodesRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.CheckForDecommissioningNodesResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshAdminAclsRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshAdminAclsResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshNodesRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshNodesResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshQueuesRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshQueuesResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshServiceAclsRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshServiceAclsResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshSuperUserGroupsConfigurationRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshSuperUserGroupsConfigurationResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshUserToGroupsMappingsRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshUserToGroupsMappingsResponse;

/** The administration protocol, which {@code yarn rmadmin} speaks. */
public record AdminService(
    Admin admin, SchedulerClient scheduler, Authorizer authorizer, AccessRefresh refresh) {
  public RpcMethods<ResourceManagerAdministrationProtocol> methods() {
    RpcMethods<ResourceManagerAdministrationProtocol> rpc =
        new RpcMethods<>(ResourceManagerAdministrationProtocol.class);
    rpc.on(ResourceManagerAdministrationProtocol::refreshQueues).call(this::refreshQueues);
    rpc.on(ResourceManagerAdministrationProtocol::refreshNodes).call(this::refreshNodes);
    rpc.on(ResourceManagerAdministrationProtocol::checkForDecommissioningNodes)
        .call(this::checkForDecommissioningNodes);
    rpc.on(ResourceManagerAdministrationProtocol::refreshAdminAcls).call(this::refreshAdminAcls);
    rpc.on(ResourceManagerAdministrationProtocol::refreshUserToGroupsMappings)
        .call(this::refreshUserToGroupsMappings);
    rpc.on(ResourceManagerAdministrationProtocol::refreshSuperUserGroupsConfiguration)
        .call(this::refreshSuperUserGroupsConfiguration);
    rpc.on(ResourceManagerAdministrationProtocol::refreshServiceAcls)
        .call(this::refreshServiceAcls);
    rpc.on(ResourceManagerAdministrationProtocol::getGroupsForUser).call(this::getGroupsForUser);
    return rpc;
  }

  private RefreshQueuesResponse refreshQueues(RefreshQueuesRequest request)
      throws YarnException, IOException {
    admin.reloadQueues(RpcUsers.name());
    return RefreshQueuesResponse.newInstance();
  }

  private RefreshNodesResponse refreshNodes(RefreshNodesRequest request)
      throws YarnException, IOException {
    Integer seconds = request.getDecommissionTimeout();
    Duration timeout =
        request.getDecommissionType() != DecommissionType.GRACEFUL
            ? Duration.ZERO
            : seconds == null
                ? null
                : seconds < 0 ? Duration.ofDays(36_500) : Duration.ofSeconds(seconds);
    admin.refreshNodes(RpcUsers.name(), timeout);
    return RefreshNodesResponse.newInstance();
  }

  private CheckForDecommissioningNodesResponse checkForDecommissioningNodes(
      CheckForDecommissioningNodesRequest request) throws YarnException, IOException {

    return CheckForDecommissioningNodesResponse.newInstance(
        scheduler.presentNodes().stream()
            .filter(node -> node.phase() == NodePhase.DECOMMISSIONING)
            .map(node -> Convert.nodeId(node.info().id()))
            .collect(Collectors.toSet()));
  }

  private RefreshAdminAclsResponse refreshAdminAcls(RefreshAdminAclsRequest request)
      throws YarnException, IOException {
    refresh.request(RpcUsers.name());
    return RefreshAdminAclsResponse.newInstance();
  }

  private RefreshUserToGroupsMappingsResponse refreshUserToGroupsMappings(
      RefreshUserToGroupsMappingsRequest request) throws YarnException, IOException {
    refresh.request(RpcUsers.name());
    return RefreshUserToGroupsMappingsResponse.newInstance();
  }

  private RefreshSuperUserGroupsConfigurationResponse refreshSuperUserGroupsConfiguration(
      RefreshSuperUserGroupsConfigurationRequest request) throws YarnException, IOException {
    refresh.request(RpcUsers.name());
    return RefreshSuperUserGroupsConfigurationResponse.newInstance();
  }

  private RefreshServiceAclsResponse refreshServiceAcls(RefreshServiceAclsRequest request)
      throws YarnException, IOException {
    refresh.request(RpcUsers.name());
    return RefreshServiceAclsResponse.newInstance();
  }

  private String[] getGroupsForUser(String user) {
    return authorizer.groupsOf(user).toArray(String[]::new);
  }
}
