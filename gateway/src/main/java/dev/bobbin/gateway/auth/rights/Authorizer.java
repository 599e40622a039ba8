package dev.bobbin.gateway.auth.rights;

import com.google.common.base.Suppliers;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.gateway.auth.Identity;
import dev.bobbin.gateway.auth.tokens.ReportTokens;
import dev.bobbin.gateway.auth.tokens.UserTokens;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Caller;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.ServiceAcls;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.ProxyUsers;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** Says whether a caller has a permission, by working out the caller's roles. */
public final class Authorizer {
  /** What {@code yarn rmadmin} can have read again. */
  private record People(boolean aclsEnabled, Acl administrators, Groups groups) {}

  /** What decides the rights to an application. */
  private record Ownership(String user, String queue, Acl viewers, Acl modifiers) {
    static Ownership of(AppView app) {
      return new Ownership(
          app.submission().user(),
          app.placement().queue(),
          app.submission().viewAcl(),
          app.submission().modifyAcl());
    }
  }

  private final SchedulerClient scheduler;
  private final String serverUser;
  private final ServiceAcls serviceAcls;
  private volatile People people;

  public Authorizer(Settings settings, SchedulerClient scheduler) throws IOException {
    this.scheduler = scheduler;
    serverUser =
        new Auth(settings).takesKerberos()
            ? UserGroupInformation.getLoginUser().getShortUserName()
            : "";
    people = read(settings);
    if (settings.site().keySet().stream().anyMatch(key -> key.contains(".proxyuser."))) {
      useProxyUsers(settings);
    }
    serviceAcls = new ServiceAcls(settings);
  }

  /**
   * A user whom the site's settings let the caller act for. Root's containers run as root, so not
   * that one.
   */
  public static Identity proxied(String user, int token) throws AccessControlException {
    if (user.equals(UserTokens.ROOT)) {
      throw new AccessControlException("Nobody may act as root's proxy.");
    }
    return Identity.of(user, Identity.Proof.PROXY, token);
  }

  public ServiceAcls serviceAcls() {
    return serviceAcls;
  }

  /**
   * Takes the administrators, the groups, the proxy users and the service-level ACLs from these
   * settings.
   */
  public void reload(Settings settings) {
    serviceAcls.reload(settings);
    people = read(settings);
    useProxyUsers(settings);
    Groups.getUserToGroupsMappingService(settings.hadoop()).refresh();
  }

  public Caller caller(String user) {
    Caller plain = new Caller(user, groupsOf(user), false);
    return new Caller(
        user,
        plain.groups(),
        !people.aclsEnabled() || isServer(user) || people.administrators().allows(plain));
  }

  public List<String> groupsOf(String user) {
    try {
      // The name reaches the id command as an argument.
      return user.startsWith("-") ? List.of() : List.copyOf(people.groups().getGroupsSet(user));
    } catch (IOException unknownToTheSystem) {
      return List.of();
    }
  }

  /** For lists and reports, which leave out what their reader may not see. */
  public boolean mayView(String user, AppView app) throws YarnException, IOException {
    return viewer(user).mayView(app);
  }

  /** As {@link #mayView}, for a list: the user's groups and the queues are looked up once. */
  public Viewer viewer(String user) {
    return new Viewer(user);
  }

  /** One user, for the length of one call. */
  public final class Viewer {
    private final Optional<AppId> only = ReportTokens.appOfCaller();
    private final Identity who;
    private final Supplier<Caller> caller;
    private final Map<String, Boolean> administered = new HashMap<>();

    private Viewer(String user) {
      who = Identity.of(user, Identity.Proof.NAME, 0);
      caller = Suppliers.memoize(() -> caller(user));
    }

    public String user() {
      return who.user();
    }

    public boolean mayView(AppView app) throws YarnException, IOException {
      return only.isPresent()
          ? only.get().equals(app.id())
          : allows(Permission.VIEW, who, Ownership.of(app), caller, administered);
    }

    /** For totals, which outlive their applications. */
    public boolean mayView(String owner, String queue, Acl viewers)
        throws YarnException, IOException {
      return allows(
          Permission.VIEW,
          who,
          new Ownership(owner, queue, viewers, Acl.NOBODY),
          caller,
          administered);
    }
  }

  /** {@code app} is the one that the call is about, if any. */
  public boolean allows(Permission permission, Identity who, @Nullable AppView app)
      throws YarnException, IOException {
    return allows(
        permission,
        who,
        app == null ? null : Ownership.of(app),
        () -> caller(who.user()),
        new HashMap<>());
  }

  /** {@code administered} remembers, by queue, whether the caller administers it. */
  private boolean allows(
      Permission permission,
      Identity who,
      @Nullable Ownership app,
      Supplier<Caller> caller,
      Map<String, Boolean> administered)
      throws YarnException, IOException {
    for (Role role : permission.roles()) {
      if (has(role, who, app, caller, administered)) {
        return true;
      }
    }
    return false;
  }

  private boolean has(
      Role role,
      Identity who,
      @Nullable Ownership app,
      Supplier<Caller> caller,
      Map<String, Boolean> administered)
      throws YarnException, IOException {
    String user = who.user();
    return switch (role) {
      case ANYONE -> true;
      case WORKER -> who.proof() == Identity.Proof.WORKER;
      case MASTER -> who.proof() == Identity.Proof.MASTER;
      case REPORT_READER -> who.proof() == Identity.Proof.REPORT_TOKEN;
      case CLUSTER_OWNER -> who.proof() == Identity.Proof.OWNERS_TOKEN;
      case USER -> who.isUser();
      case OWNER -> who.isUser() && app != null && user.equals(app.user());
      case ADMINISTRATOR -> who.isUser() && caller.get().administrator();
      case TOKEN_ADMINISTRATOR ->
          who.proof() == Identity.Proof.OWNERS_TOKEN
              || (who.isFirstHand() && isNamedAdministrator(user));
      case IN_VIEW_ACL -> who.isUser() && app != null && app.viewers().allows(caller.get());
      case IN_MODIFY_ACL -> who.isUser() && app != null && app.modifiers().allows(caller.get());
      case QUEUE_ADMINISTRATOR ->
          who.isUser() && app != null && administers(caller, app.queue(), administered);
    };
  }

  private boolean administers(Supplier<Caller> caller, String queue, Map<String, Boolean> known)
      throws YarnException, IOException {
    if (!known.containsKey(queue)) {
      known.put(queue, scheduler.queues().mayAdminister(caller.get(), queue));
    }
    return known.getOrDefault(queue, false);
  }

  /** Many sites keep YARN's default of {@code *}, which must not let everyone become anyone. */
  private boolean isNamedAdministrator(String user) {
    Acl administrators = people.administrators();
    return isServer(user)
        || administrators.users().contains(user)
        || !Collections.disjoint(administrators.groups(), groupsOf(user));
  }

  private boolean isServer(String user) {
    return !serverUser.isEmpty() && serverUser.equals(user);
  }

  private static People read(Settings settings) {
    ManagerSettings own = ManagerSettings.from(settings);
    return new People(own.aclsEnabled(), own.administrators(), new Groups(settings.hadoop()));
  }

  /** Hadoop's RPC server checks them, against a table that is the process's. */
  private static void useProxyUsers(Settings settings) {
    Configuration conf = settings.hadoop();
    String yarns = YarnConfiguration.RM_PROXY_USER_PREFIX;
    settings.site().keySet().stream()
        .filter(key -> key.startsWith(yarns))
        .forEach(
            key ->
                conf.set(
                    "hadoop.proxyuser." + key.substring(yarns.length()),
                    settings.text(key).orElse("")));
    // For its mapping of groups. Whether Kerberos is on must not change under a running manager.
    conf.set(
        "hadoop.security.authentication",
        UserGroupInformation.isSecurityEnabled() ? "kerberos" : "simple");
    UserGroupInformation.setConfiguration(conf);
    ProxyUsers.refreshSuperUserGroupsConfiguration(conf);
  }
}
