package dev.bobbin.gateway.auth.rights;

import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.Identity;
import dev.bobbin.gateway.auth.tokens.ReportTokens;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.protocol.AppView;
import java.io.IOException;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** The one check that every RPC call and every HTTP request passes before its handler runs. */
public final class Guard {
  public static final String NO_HISTORY =
      "There is no history of %s. It never existed, or is older than the retention.";

  /**
   * What a call is about.
   *
   * @param name how the audit log names it
   * @param past whether it asks for history, whose rights come from the table of applications: no
   *     actor is woken for it, and a damaged one is no obstacle
   */
  public record Target(String name, @Nullable AppId app, boolean past) {
    public static final Target CLUSTER = new Target("", null, false);

    public static Target of(AppId app) {
      return new Target(app.toString(), app, false);
    }
  }

  private final Authorizer authorizer;
  private final Actors actors;
  private final AppTable table;
  private final AuditLog audit;

  public Guard(Authorizer authorizer, Actors actors, AppTable table, AuditLog audit) {
    this.authorizer = authorizer;
    this.actors = actors;
    this.table = table;
    this.audit = audit;
  }

  /**
   * Throws unless the caller has the permission. A change that is turned away is audited under
   * {@code action}.
   */
  public void check(Permission permission, String action, Identity who, Target target)
      throws YarnException, IOException {
    try {
      check(permission, who, target);
    } catch (YarnException e) {
      if (!action.isEmpty()) {
        audit.turnedAway(who.user(), action, target.name(), e);
      }
      throw e;
    }
  }

  private void check(Permission permission, Identity who, Target target)
      throws YarnException, IOException {
    AppId id = target.app();
    boolean foreign = id != null && who.app() != null && !id.equals(who.app());
    if (who.proof() == Identity.Proof.REPORT_TOKEN
        && (foreign || !authorizer.allows(permission, who, null))) {
      throw Refusals.denied(ReportTokens.LIMITS);
    }
    if (foreign) {
      throw Refusals.denied(
          "The token is for %s, and cannot write to %s.".formatted(who.app(), id));
    }
    AppView app = id == null || !who.isUser() ? null : target.past() ? stored(id) : actors.app(id);
    if (!authorizer.allows(permission, who, app)) {
      throw Refusals.denied(denial(permission, who.user(), app));
    }
  }

  private AppView stored(AppId id) throws YarnException {
    return table
        .find(id)
        .orElseThrow(() -> new ApplicationNotFoundException(NO_HISTORY.formatted(id)));
  }

  private static String denial(Permission permission, String user, @Nullable AppView app) {
    String whose =
        app == null ? "it" : "%s, which belongs to %s".formatted(app.id(), app.submission().user());
    return switch (permission) {
      case OPEN, READ_REPORTS, USE -> "This call is for users.";
      case VIEW -> "User %s may not view %s.".formatted(user, whose);
      case OWN -> "User %s is not the owner of %s.".formatted(user, whose);
      case MODIFY -> "User %s may not change %s.".formatted(user, whose);
      case ADMINISTER ->
          "User %s is not an administrator of the cluster. Those are listed in yarn.admin.acl."
              .formatted(user);
      case MANAGE_TOKENS ->
          "User %s may not manage tokens. That needs the owner's token, or an administrator whom yarn.admin.acl names, with their own token or Kerberos ticket."
              .formatted(user);
      case REPLACE_WORKERS_TOKEN ->
          "User %s may not replace the workers' token. That needs the owner's token, which is client/token in a manager's data directory."
              .formatted(user);
      case BE_A_WORKER -> "This call is for workers, and user %s is not one.".formatted(user);
      case BE_ITS_MASTER -> "This call is for an application's master.";
    };
  }
}
