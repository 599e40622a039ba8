package dev.bobbin.wire;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.authorize.AccessControlList;
import org.apache.hadoop.security.authorize.AuthorizationException;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.util.MachineList;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.ResourceTracker;

/**
 * Hadoop's service-level ACLs, from {@code hadoop-policy.xml}: who may use a protocol, and from
 * where.
 */
public final class ServiceAcls {
  private static final String FOR_ALL = "security.service.authorization.default";
  private static final Map<Class<?>, String> KEYS =
      Map.of(
          ApplicationClientProtocol.class, "security.applicationclient.protocol",
          ApplicationMasterProtocol.class, "security.applicationmaster.protocol",
          ContainerManagementProtocol.class, "security.containermanagement.protocol",
          HAServiceProtocol.class, "security.ha.service.protocol",
          ResourceManagerAdministrationProtocol.class,
              "security.resourcemanager-administration.protocol",
          ResourceTracker.class, "security.resourcetracker.protocol");

  private record Rule(
      String key,
      AccessControlList users,
      AccessControlList blockedUsers,
      MachineList hosts,
      MachineList blockedHosts,
      Groups groups) {}

  private volatile Map<Class<?>, Rule> rules = Map.of();

  public ServiceAcls(Settings settings) {
    reload(settings);
  }

  public void reload(Settings settings) {
    if (!settings.get(CommonKeys.SERVICE_ACLS)) {
      rules = Map.of();
      return;
    }
    Configuration conf = settings.hadoop();
    // An access list would otherwise set up the process's mapping of groups without the site's
    // settings.
    Groups.getUserToGroupsMappingService(conf);
    Groups groups = new Groups(conf);
    rules =
        Map.copyOf(
            Maps.transformValues(
                KEYS,
                key -> {
                  BinaryOperator<String> value =
                      (ending, fallback) ->
                          conf.get(key + ending, conf.get(FOR_ALL + ending, fallback));
                  try {
                    return new Rule(
                        key,
                        new AccessControlList(value.apply(".acl", "*")),
                        new AccessControlList(value.apply(".acl.blocked", "")),
                        new MachineList(value.apply(".hosts", "*")),
                        new MachineList(value.apply(".hosts.blocked", "")),
                        groups);
                  } catch (IllegalArgumentException e) {
                    throw new SetupException(
                        "Cannot use the hosts for %s in hadoop-policy.xml: %s"
                            .formatted(key, Causes.describe(e)),
                        e);
                  }
                }));
  }

  /** The gate comes first, so that a stranger learns nothing of the lists. */
  public RpcServers.Gate after(RpcServers.Gate gate, Class<?> protocol) {
    return (method, arguments) -> {
      gate.admit(method, arguments);
      Rule rule = rules.get(protocol);
      if (rule != null) {
        check(rule, protocol);
      }
    };
  }

  private static void check(Rule rule, Class<?> protocol) throws AuthorizationException {
    String user = requireNonNull(Server.getRemoteUser()).getShortUserName();
    // The workers' token is nobody's, and proves more than a name would.
    boolean worker =
        protocol == ResourceTracker.class
            && RpcServers.callerToken(TokenIdentifier.class).isPresent();
    if (!worker
        && (!names(rule.users(), user, rule.groups())
            || names(rule.blockedUsers(), user, rule.groups()))) {
      throw refusal("User " + user, protocol, rule.key() + ".acl");
    }
    String address = Server.getRemoteAddress();
    if (!rule.hosts().includes(address) || rule.blockedHosts().includes(address)) {
      throw refusal("Host " + address, protocol, rule.key() + ".hosts");
    }
  }

  private static boolean names(AccessControlList list, String user, Groups groups) {
    if (list.isAllAllowed() || list.getUsers().contains(user)) {
      return true;
    }
    try {
      // A master's name is its attempt's id. Any other name reaches the id command as an argument.
      return !list.getGroups().isEmpty()
          && !user.matches("appattempt_.*|-.*")
          && !Collections.disjoint(list.getGroups(), groups.getGroupsSet(user));
    } catch (IOException unknownToTheSystem) {
      return false;
    }
  }

  private static AuthorizationException refusal(String who, Class<?> protocol, String key) {
    return new AuthorizationException(
        "%s is not authorized for %s. See %s in hadoop-policy.xml."
            .formatted(who, protocol.getSimpleName(), key));
  }
}
