package dev.bobbin.gateway.service.admin;

import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.time.Duration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Has every manager read its administrators, groups, proxy users and service-level ACLs again, each
 * from its own files.
 */
public final class AccessRefresh {
  public static final Duration CHECK_INTERVAL = Duration.ofSeconds(2);

  private final Settings settings;
  private final Authorizer authorizer;
  private final ClusterTable cluster;
  private final AuditLog audit;
  private int applied;

  public AccessRefresh(
      Settings settings, Authorizer authorizer, ClusterTable cluster, AuditLog audit) {
    this.settings = settings;
    this.authorizer = authorizer;
    this.cluster = cluster;
    this.audit = audit;
    applied = cluster.accessVersion();
  }

  /** This manager goes first, so that a bad file is reported to the caller. */
  public void request(String user) throws YarnException, IOException {
    audit.run(
        user,
        "refresh-access",
        "",
        "",
        () -> {
          try {
            authorizer.reload(settings.reloaded());
          } catch (SetupException e) {
            throw new YarnException(e.getMessage() + " The rights are unchanged.");
          }
          Refusals.storing(
              () -> {
                cluster.raiseAccessVersion();
                return true;
              });
        });
  }

  /** Follows a request that any manager took. */
  public synchronized void follow() {
    int version = cluster.accessVersion();
    if (version != applied) {
      applied = version;
      authorizer.reload(settings.reloaded());
    }
  }
}
