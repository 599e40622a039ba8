package dev.bobbin.gateway;

import static java.util.Objects.requireNonNull;

import dev.bobbin.app.AppView;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.model.Acl;
import dev.bobbin.model.Caller;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerCommand.GetQueues;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Who may do what. Every protocol asks here. */
public final class Access {
  private final ManagerSettings settings;
  private final Actors actors;
  private final Groups groups;

  Access(ManagerSettings settings, Configuration conf, Actors actors) {
    this.settings = settings;
    this.actors = actors;
    this.groups = new Groups(conf);
  }

  /** The user of the RPC call on this thread. */
  public static String rpcUser() {
    return requireNonNull(Server.getRemoteUser()).getShortUserName();
  }

  public Caller caller(String user) {
    Caller plain = new Caller(user, groupsOf(user), false);
    return new Caller(
        user, plain.groups(), !settings.aclsEnabled() || settings.administrators().allows(plain));
  }

  public List<String> groupsOf(String user) {
    try {
      // The name reaches the id command as an argument.
      return user.startsWith("-") ? List.of() : List.copyOf(groups.getGroupsSet(user));
    } catch (IOException unknownToTheSystem) {
      return List.of();
    }
  }

  public boolean mayView(String user, AppView app) throws YarnException, IOException {
    return may(user, app, app.submission().viewAcl());
  }

  public void requireView(String user, AppView app) throws YarnException, IOException {
    if (!mayView(user, app)) {
      throw Refusals.denied(
          "User %s may not view %s, which belongs to %s."
              .formatted(user, app.id(), app.submission().user()));
    }
  }

  public void requireModify(String user, AppView app) throws YarnException, IOException {
    if (!may(user, app, app.submission().modifyAcl())) {
      throw Refusals.denied(
          "User %s may not change %s, which belongs to %s."
              .formatted(user, app.id(), app.submission().user()));
    }
  }

  public void requireAdministrator(String user) throws YarnException {
    if (!caller(user).administrator()) {
      throw Refusals.denied(
          "User %s is not an administrator of the cluster. Those are listed in yarn.admin.acl."
              .formatted(user));
    }
  }

  private boolean may(String user, AppView app, Acl acl) throws YarnException, IOException {
    if (user.equals(app.submission().user())) {
      return true;
    }
    Caller caller = caller(user);
    return acl.allows(caller)
        || actors
            .askScheduler(new GetQueues(), Queues.class)
            .mayAdminister(caller, app.placement().queue());
  }
}
