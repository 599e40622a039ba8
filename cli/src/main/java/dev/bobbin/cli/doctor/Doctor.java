package dev.bobbin.cli.doctor;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.server.Deployment;
import dev.bobbin.cli.server.Setup;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.gateway.api.ClusterReplies.Checkup;
import dev.bobbin.gateway.core.Racks;
import dev.bobbin.gateway.service.admin.HostLists;
import dev.bobbin.gateway.service.logs.AggregateRetention;
import dev.bobbin.model.SetAside;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.MemberTable;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.ServiceAcls;
import dev.bobbin.wire.Transport;
import dev.bobbin.worker.container.LimitPolicy;
import dev.bobbin.worker.node.NodeOffer;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.jspecify.annotations.Nullable;

/** Checks a configuration, and the cluster that it names. It changes nothing. */
public final class Doctor {
  /** Tokens and leases are judged by each machine's own clock. */
  private static final long MAX_SKEW_MS = 2000;

  private static final int CONNECT_TIMEOUT_MS = 2000;

  private final Findings findings;

  public Doctor(Findings findings) {
    this.findings = findings;
  }

  /** False if the files cannot be read. A bad value does not keep the rest from being explained. */
  public boolean explainSettings(Path conf) {
    return findings.check(
        "settings",
        () -> {
          SiteReport.of(conf).forEach(System.out::println);
          return "read from " + conf;
        });
  }

  /** Gives the settings, unless they cannot be read. */
  public Optional<Settings> checkConfiguration(Path conf) {
    AtomicReference<Settings> loaded = new AtomicReference<>();
    findings.check(
        "configuration",
        () -> {
          Settings settings = Settings.load(conf, Map.of());
          Managers.all(settings).forEach(ManagerSettings::from);
          new Racks(settings);
          new Auth(settings);
          new HostLists(settings);
          new ServiceAcls(settings);
          new AggregateRetention(settings);
          QueueFile.load(settings);
          NodeOffer.of(settings);
          LimitPolicy.of(settings);
          loaded.set(settings);
          return conf.toString();
        });
    return Optional.ofNullable(loaded.get());
  }

  /**
   * For a site's own directory. A cluster on PostgreSQL has one for each role, and is not started
   * so.
   */
  public void checkStart(Settings settings, Path conf) {
    if (settings.find(ManagerKeys.DB_URL).isEmpty() && !Deployment.isWorkers(settings)) {
      findings.check(
          "start on this machine",
          () -> {
            new Setup(conf.toString(), Map.of()).checkUp(new DataDir(Path.of("/var/lib/bobbin")));
            return "\"bobbin up\" takes these settings";
          });
    }
  }

  /** Only a manager's configuration has the means to look at the database itself. */
  public void checkDatabase(Settings settings) {
    settings
        .find(ManagerKeys.DB_URL)
        .ifPresent(
            url ->
                findings.check(
                    "database",
                    () -> {
                      try (Database database =
                          Database.postgresqlReadOnly(
                              url, settings.find(ManagerKeys.DB_PASSWORD).orElse(null))) {
                        requireInStep(
                            "the database",
                            database.now() - System.currentTimeMillis(),
                            "this machine");
                        return "%s, with %d members"
                            .formatted(database.name(), MemberTable.list(database).size());
                      }
                    }));
  }

  public void checkManagers(Connection connection) throws IOException {
    Settings settings = connection.settings();
    Transport transport = connection.transport();
    for (Settings manager : Managers.all(settings)) {
      String web = Endpoint.WEB.address(manager);
      AtomicBoolean answers = new AtomicBoolean();
      findings.check(
          "manager " + web,
          () -> {
            for (Endpoint endpoint : Managers.ENDPOINTS) {
              connect(endpoint.address(manager));
            }
            HttpCall.Answer readiness =
                HttpCall.of("GET", "/readyz", null).over(Transport.of(settings)).sendTo(web);
            answers.set(true);
            if (!readiness.isOk()) {
              throw new SetupException("It runs, but is " + readiness.text().strip());
            }
            return "ready, on every port";
          });
      if (answers.get() && !connection.hasProof()) {
        findings.note(
            "manager " + web,
            "clocks and invariants need a token: run this with a client's configuration");
      } else if (answers.get()) {
        checkUp(transport, web, connection.bearerToken());
      }
    }
  }

  public void checkWorkers(Supplier<List<NodeReport>> nodes) {
    findings.check(
        "workers",
        () -> {
          List<NodeReport> present =
              nodes.get().stream().filter(node -> !node.getNodeState().isInactiveState()).toList();
          List<String> faults =
              present.parallelStream()
                  .map(Doctor::faultOf)
                  .flatMap(Optional::stream)
                  .limit(20)
                  .toList();
          if (present.isEmpty() || !faults.isEmpty()) {
            throw new SetupException(
                present.isEmpty()
                    ? "There are none. Start one with \"bobbin worker\"."
                    : String.join(" ", faults));
          }
          return present.size() + " reachable and healthy";
        });
  }

  private void checkUp(Transport transport, String web, @Nullable String token) {
    AtomicReference<Checkup> answer = new AtomicReference<>();
    findings.check(
        "clocks and database of " + web,
        () -> {
          long sent = System.currentTimeMillis();
          HttpCall.Answer reply =
              HttpCall.of("GET", "/api/v1/checkup", token).over(transport).sendTo(web);
          long received = System.currentTimeMillis();
          if (!reply.isOk()) {
            throw new SetupException(reply.text());
          }
          Checkup checkup = Json.parse(reply.body, Checkup.class);
          answer.set(checkup);
          long time = checkup.time();
          requireInStep(
              "the manager",
              time > received ? time - received : Math.min(0, time - sent),
              "this machine");
          requireInStep("the database", checkup.databaseClockAheadMs(), "the manager");
          return "in step; " + checkup.database();
        });
    Checkup checkup = answer.get();
    if (checkup != null) {
      findings.check(
          "scheduler, asked through " + web,
          () -> {
            if (!checkup.violations().isEmpty()) {
              throw new SetupException("Its books disagree: " + Json.line(checkup.violations()));
            }
            if (!checkup.awaited().isEmpty()) {
              throw new SetupException(
                  "It grants nothing until it knows what these attempts hold: %s. See the managers' logs."
                      .formatted(Json.line(checkup.awaited())));
            }
            if (!checkup.unheard().isEmpty()) {
              throw new SetupException(
                  "These attempts do not report to it, and get no more containers: %s. See the managers' logs."
                      .formatted(Json.line(checkup.unheard())));
            }
            return "its invariants hold";
          });
    }
  }

  private static Optional<String> faultOf(NodeReport node) {
    String report = requireNonNullElse(node.getHealthReport(), "");
    if (node.getNodeState() == NodeState.UNHEALTHY || report.startsWith(SetAside.WORDS)) {
      return Optional.of("%s is unhealthy: %s".formatted(node.getNodeId(), report));
    }
    try {
      connect(node.getNodeId().toString());
      return Optional.empty();
    } catch (SetupException e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  private static void connect(String address) {
    try (Socket socket = new Socket()) {
      socket.connect(NetUtils.createSocketAddr(address), CONNECT_TIMEOUT_MS);
    } catch (IOException e) {
      throw new SetupException("Cannot reach %s: %s.".formatted(address, Causes.describe(e)), e);
    }
  }

  private static void requireInStep(String whose, long aheadMs, String other) {
    if (Math.abs(aheadMs) > MAX_SKEW_MS) {
      throw new SetupException(
          "The clock of %s is %d ms %s that of %s. Run NTP on both."
              .formatted(whose, Math.abs(aheadMs), aheadMs > 0 ? "ahead of" : "behind", other));
    }
  }
}
