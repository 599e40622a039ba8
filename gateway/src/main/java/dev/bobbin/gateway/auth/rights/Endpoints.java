package dev.bobbin.gateway.auth.rights;

import static dev.bobbin.gateway.auth.rights.Permission.ADMINISTER;
import static dev.bobbin.gateway.auth.rights.Permission.BE_A_WORKER;
import static dev.bobbin.gateway.auth.rights.Permission.BE_ITS_MASTER;
import static dev.bobbin.gateway.auth.rights.Permission.MANAGE_TOKENS;
import static dev.bobbin.gateway.auth.rights.Permission.MODIFY;
import static dev.bobbin.gateway.auth.rights.Permission.OPEN;
import static dev.bobbin.gateway.auth.rights.Permission.READ_REPORTS;
import static dev.bobbin.gateway.auth.rights.Permission.REPLACE_WORKERS_TOKEN;
import static dev.bobbin.gateway.auth.rights.Permission.USE;
import static dev.bobbin.gateway.auth.rights.Permission.VIEW;

import com.google.common.base.Splitter;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The permission that each RPC method and each HTTP route needs. What is not here is refused. Lists
 * need only {@code USE}, and leave out what the caller may not {@code VIEW}.
 */
public final class Endpoints {
  /** Where an HTTP route looks for the caller's proof. */
  public enum Door {
    /** A user's token, a session, Kerberos, or under simple authentication a name. */
    USUAL,
    /** The usual. A browser gets the empty page instead, whose script signs in. */
    PAGE,
    /** The usual, or the ticket that a manager has sent to a worker with a request for logs. */
    LOG_TICKET,
    EXEC_TICKET,
    UI_TICKET,
    SIGN_IN_CODE,
    COLLECTOR_TOKEN,
    WORKER_TOKEN
  }

  /** {@code action} names a change in the audit log, and is empty for anything else. */
  public record Rule(Permission permission, Door door, String action) {}

  private static final Map<String, Rule> RULES = new TreeMap<>();

  static {
    rpc();
    api();
    yarnsApi();
    pages();
    timeline();
  }

  private Endpoints() {}

  /** By {@code Protocol.method}, or by an HTTP method, a space and a route. */
  public static Map<String, Rule> all() {
    return Collections.unmodifiableMap(RULES);
  }

  public static String nameOf(Class<?> protocol, Method method) {
    return protocol.getSimpleName() + "." + method.getName();
  }

  private static void rpc() {
    String client = "ApplicationClientProtocol.";
    add(USE, client, "getNewApplication getApplications");
    add(READ_REPORTS, client, "getApplicationReport getClusterMetrics getClusterNodes");
    add(
        READ_REPORTS,
        client,
        "getQueueInfo getQueueUserAcls getNodeToLabels getLabelsToNodes getClusterNodeLabels");
    add(READ_REPORTS, client, "getResourceTypeInfo getResourceProfiles");
    add(READ_REPORTS, client, "getClusterNodeAttributes getNodesToAttributes getAttributesToNodes");
    // The scheduler applies the queue's own ACL, since it is the one to choose the queue.
    add(USE, client, "submitApplication");
    add(USE, client, "getDelegationToken renewDelegationToken cancelDelegationToken");
    add(
        VIEW,
        client,
        "getApplicationAttempts getApplicationAttemptReport getContainers getContainerReport");
    change(MODIFY, client + "forceKillApplication", "kill");
    change(MODIFY, client + "failApplicationAttempt", "fail-attempt");
    change(MODIFY, client + "moveApplicationAcrossQueues", "move");
    change(MODIFY, client + "updateApplicationPriority", "set-priority");
    change(MODIFY, client + "updateApplicationTimeouts", "set-lifetime");
    change(MODIFY, client + "signalToContainer", "signal");

    String admin = "ResourceManagerAdministrationProtocol.";
    change(ADMINISTER, admin + "refreshQueues", "reload-queues");
    change(ADMINISTER, admin + "refreshNodes", "refresh-nodes");
    change(ADMINISTER, admin + "refreshAdminAcls", "refresh-access");
    change(ADMINISTER, admin + "refreshUserToGroupsMappings", "refresh-access");
    change(ADMINISTER, admin + "refreshSuperUserGroupsConfiguration", "refresh-access");
    change(ADMINISTER, admin + "refreshServiceAcls", "refresh-access");
    change(ADMINISTER, admin + "addToClusterNodeLabels", "add-labels");
    change(ADMINISTER, admin + "removeFromClusterNodeLabels", "remove-labels");
    change(ADMINISTER, admin + "replaceLabelsOnNode", "relabel");
    change(ADMINISTER, admin + "updateNodeResource", "resize-node");
    change(ADMINISTER, admin + "mapAttributesToNodes", "set-attributes");
    add(ADMINISTER, admin, "checkForDecommissioningNodes");
    add(USE, admin, "getGroupsForUser");
    add(USE, "HAServiceProtocol.", "getServiceStatus monitorHealth");

    add(BE_A_WORKER, "ResourceTracker.", "registerNodeManager nodeHeartbeat unRegisterNodeManager");
    add(
        BE_ITS_MASTER,
        "ApplicationMasterProtocol.",
        "registerApplicationMaster allocate finishApplicationMaster");
  }

  private static void api() {
    add(OPEN, "GET /", "healthz readyz");
    add(USE, "GET /", "metrics jmx");
    String get = "GET /api/v1/";
    add(USE, get, "openapi.json cluster overview nodes queues apps");
    add(
        VIEW,
        get,
        "apps/{app} apps/{app}/why apps/{app}/log-files apps/{app}/log-files/{container}/{file}");
    add(VIEW, get, "apps/{app}/review apps/{app}/containers apps/{app}/tasks");
    add(Permission.OWN, get, "apps/{app}/job");
    String container = "/api/v1/apps/{app}/containers/{container}/";
    change(Permission.OWN, "POST " + container + "exec", "exec");
    add(Permission.OWN, "POST " + container, "session");
    add(Permission.OWN, Door.EXEC_TICKET, "GET " + container, "permits/{digest}");
    add(USE, get, "usage usage.csv moment");
    // It is for administrators, or for one application that its caller may view.
    add(USE, "POST /api/v1/", "whatif");
    add(VIEW, Door.LOG_TICKET, get, "apps/{app}/logs");
    add(BE_A_WORKER, Door.WORKER_TOKEN, get, "apps/{app}/viewers/{user}");
    // A node's history names every user's applications, so for a node these need ADMINISTER.
    add(VIEW, get, "replay/{subject} replay/{subject}/steps replay/{subject}/state");
    add(ADMINISTER, get, "checkup queues/reload");
    change(MODIFY, "POST /api/v1/apps/{app}/kill", "kill");
    change(ADMINISTER, "POST /api/v1/queues/reload", "reload-queues");
    change(ADMINISTER, "POST /api/v1/nodes/{node}/drain", "drain");
    change(ADMINISTER, "DELETE /api/v1/nodes/{node}/drain", "cancel-drain");
    add(MANAGE_TOKENS, get, "tokens");
    change(MANAGE_TOKENS, "POST /api/v1/tokens", "create-token");
    change(MANAGE_TOKENS, "DELETE /api/v1/tokens", "revoke-token");
    change(MANAGE_TOKENS, "DELETE /api/v1/tokens/{id}", "revoke-token");
    change(REPLACE_WORKERS_TOKEN, "POST /api/v1/worker-token", "replace-worker-token");
  }

  private static void yarnsApi() {
    String root = " /ws/v1/cluster";
    add(USE, "GET" + root, "");
    add(
        USE,
        "GET" + root,
        "/info /metrics /scheduler /nodes /nodes/{node} /apps /apps/{app} /apps/{app}/state");
    add(USE, "OPTIONS" + root, "/*");
    add(USE, "POST" + root, "/apps /apps/new-application");
    add(
        USE,
        "GET" + root,
        "/appstatistics /apps/{app}/queue /apps/{app}/priority /apps/{app}/timeouts /apps/{app}/timeouts/{type}");
    add(ADMINISTER, "GET" + root, "/queues/{queue}/access");
    change(MODIFY, "PUT" + root + "/apps/{app}/queue", "move");
    change(MODIFY, "PUT" + root + "/apps/{app}/priority", "set-priority");
    change(MODIFY, "PUT" + root + "/apps/{app}/timeout", "set-lifetime");
    add(VIEW, "GET" + root, "/apps/{app}/appattempts");
    add(
        VIEW,
        "GET" + root + "/apps/{app}/appattempts/",
        "{attempt} {attempt}/containers {attempt}/containers/{container}");
    change(MODIFY, "POST" + root + "/containers/{container}/signal/{command}", "signal");
    add(USE, "GET" + root, "/userinfo /scheduler-overview");
    add(
        USE,
        "GET" + root,
        "/get-node-labels /get-rm-node-labels /get-node-to-labels /label-mappings /nodes/{node}/get-labels");
    change(ADMINISTER, "POST" + root + "/add-node-labels", "add-labels");
    change(ADMINISTER, "POST" + root + "/remove-node-labels", "remove-labels");
    change(ADMINISTER, "POST" + root + "/replace-node-to-labels", "relabel");
    change(ADMINISTER, "POST" + root + "/nodes/{node}/replace-labels", "relabel");
    change(ADMINISTER, "POST" + root + "/nodes/{node}/resource", "resize-node");
    add(ADMINISTER, "GET" + root, "/scheduler-conf /scheduler-conf/version");
    add(ADMINISTER, "POST" + root, "/scheduler-conf/validate");
    change(ADMINISTER, "PUT" + root + "/scheduler-conf", "edit-queues");
    change(ADMINISTER, "GET" + root + "/scheduler-conf/format", "reload-queues");
    add(USE, "POST" + root, "/delegation-token /delegation-token/expiration");
    add(USE, "DELETE" + root, "/delegation-token");
    change(MODIFY, "PUT" + root + "/apps/{app}/state", "kill");
  }

  private static void pages() {
    add(OPEN, "GET ", "/sign-in /assets/{name}");
    // The page holds no data. Its script asks the routes above.
    add(
        USE,
        Door.PAGE,
        "GET ",
        "/ /cluster /apps /apps/{app} /apps/{app}/logs /cluster/app/{app} /queues /nodes");
    add(USE, "POST ", "/api/v1/sign-in-codes");
    add(USE, Door.SIGN_IN_CODE, "POST ", "/api/v1/session");
    add(USE, "DELETE ", "/api/v1/session");
    add(VIEW, "POST ", "/api/v1/apps/{app}/ui-ticket");
    String proxied = "/proxy/{app} /proxy/{app}/*";
    add(VIEW, Door.PAGE, "GET /proxy/redirect/", "{app} {app}/*");
    for (String method : List.of("GET", "POST", "PUT")) {
      add(VIEW, Door.PAGE, method + " ", proxied);
      add(VIEW, Door.UI_TICKET, method + " /ui/{ticket}", proxied);
    }
    add(OPEN, "OPTIONS /ui/{ticket}", proxied);
  }

  private static void timeline() {
    String root = " /ws/v2/timeline";
    // Under simple authentication there is no collector's token, and a writer needs MODIFY.
    add(BE_ITS_MASTER, Door.COLLECTOR_TOKEN, "PUT" + root, "/entities");
    add(USE, "PUT" + root, "/domain");
    add(USE, "OPTIONS" + root, "/*");
    add(USE, "GET" + root, "");
    add(USE, "GET" + root, "/health /flow-uid/{uid}/runs /run-uid/{uid} /run-uid/{uid}/apps");
    add(VIEW, "GET" + root, "/app-uid/{uid} /app-uid/{uid}/entities/{type} /entity-uid/{uid}");
    for (String get : List.of("GET" + root, "GET" + root + "/clusters/{cluster}")) {
      add(VIEW, get, "/apps/{app}");
      add(
          VIEW,
          get + "/apps/{app}/",
          "entity-types entities/{type} entities/{type}/{id} containers/{id}");
      add(VIEW, get + "/apps/{app}/", "appattempts appattempts/{id} appattempts/{id}/containers");
      add(USE, get, "/flows /users/{user}/entities/{type} /users/{user}/entities/{type}/{id}");
      add(USE, get + "/users/{user}/flows/{flow}/", "apps runs runs/{run} runs/{run}/apps");
    }
  }

  private static void add(Permission permission, String prefix, String names) {
    add(permission, Door.USUAL, prefix, names);
  }

  private static void add(Permission permission, Door door, String prefix, String names) {
    Splitter.on(' ')
        .split(names)
        .forEach(name -> RULES.put(prefix + name, new Rule(permission, door, "")));
  }

  private static void change(Permission permission, String endpoint, String action) {
    RULES.put(endpoint, new Rule(permission, Door.USUAL, action));
  }
}
