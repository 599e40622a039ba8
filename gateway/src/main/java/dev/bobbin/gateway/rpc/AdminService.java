package dev.bobbin.gateway.rpc;

import dev.bobbin.gateway.Access;
import dev.bobbin.gateway.Convert;
import dev.bobbin.gateway.admin.Admin;
import dev.bobbin.node.NodePhase;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.DecommissionType;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.CheckForDecommissioningNodesRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.CheckForDecommissioningNodesResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshNodesRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshNodesResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshQueuesRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshQueuesResponse;

/** The administration protocol, which {@code yarn rmadmin} speaks. */
public final class AdminService {
  private final Admin admin;
  private final Access access;

  public AdminService(Admin admin, Access access) {
    this.admin = admin;
    this.access = access;
  }

  public RefreshQueuesResponse refreshQueues(RefreshQueuesRequest request)
      throws YarnException, IOException {
    admin.reloadQueues(Access.rpcUser());
    return RefreshQueuesResponse.newInstance();
  }

  public RefreshNodesResponse refreshNodes(RefreshNodesRequest request)
      throws YarnException, IOException {
    Integer seconds = request.getDecommissionTimeout();
    Duration timeout =
        request.getDecommissionType() != DecommissionType.GRACEFUL
            ? Duration.ZERO
            : seconds == null
                ? null
                : seconds < 0 ? Duration.ofDays(36_500) : Duration.ofSeconds(seconds);
    admin.refreshNodes(Access.rpcUser(), timeout);
    return RefreshNodesResponse.newInstance();
  }

  public CheckForDecommissioningNodesResponse checkForDecommissioningNodes(
      CheckForDecommissioningNodesRequest request) throws YarnException, IOException {
    access.requireAdministrator(Access.rpcUser());
    return CheckForDecommissioningNodesResponse.newInstance(
        admin.presentNodes().stream()
            .filter(node -> node.phase() == NodePhase.DECOMMISSIONING)
            .map(node -> Convert.nodeId(node.info().id()))
            .collect(Collectors.toSet()));
  }

  public String[] getGroupsForUser(String user) {
    return access.groupsOf(user).toArray(String[]::new);
  }
}
