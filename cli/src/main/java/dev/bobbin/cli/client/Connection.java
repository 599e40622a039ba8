package dev.bobbin.cli.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Throwables;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.time.Deadline;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.Kerberos;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.ipc.RetriableException;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** A command's calls to a manager. Every failure becomes a {@link SetupException}. */
public final class Connection implements AutoCloseable {
  private static final Set<YarnApplicationState> ENDED =
      Set.of(
          YarnApplicationState.FINISHED, YarnApplicationState.FAILED, YarnApplicationState.KILLED);

  /** As long as a stock master waits for a manager. */
  private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(15);

  private static final long RETRY_MILLIS = 200;

  /** One call. It may be made more than once. */
  public interface Call<T> {
    T on(ApplicationClientProtocol manager) throws IOException, YarnException;
  }

  private final Settings settings;
  private final Optional<Token<?>> token;
  private final @Nullable LocalCluster local;
  private final Screen screen;
  private final Transport transport;
  private final ApplicationClientProtocol manager;
  private boolean lacksProof;
  private boolean closed;
  private BooleanSupplier impatient = () -> true;

  private Connection(
      Settings settings, Optional<Token<?>> token, @Nullable LocalCluster local, Screen screen)
      throws IOException {
    this.settings = settings;
    this.token = token;
    this.local = local;
    this.screen = screen;
    transport =
        token.isEmpty() && new Auth(settings).takesKerberos()
            ? Transport.of(settings).negotiating()
            : Transport.of(settings);
    Configuration conf = settings.hadoop();
    // Hadoop would retry in silence for a quarter of an hour. This class decides instead.
    conf.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS, 0);
    conf.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, RETRY_MILLIS);
    conf.setInt(YarnConfiguration.CLIENT_FAILOVER_MAX_ATTEMPTS, 2 * Managers.all(settings).size());
    conf.setInt("ipc.client.connect.max.retries", 0);
    conf.setInt("ipc.client.connect.max.retries.on.timeouts", 0);
    conf.setInt("ipc.client.connect.timeout", 5_000);
    conf.setInt("ipc.client.rpc-timeout.ms", RpcServers.CLIENT_TIMEOUT_MS);
    if (Managers.ids(settings).isEmpty()) {
      conf.set(Endpoint.CLIENT.key(), address());
    }
    UserGroupInformation user;
    if (token.isPresent()) {
      // The same manager has many names, and Hadoop sends a token only to the one in its service.
      Token<?> addressed = token.get().copyToken();
      try {
        addressed.setService(ClientRMProxy.getRMDelegationTokenService(conf));
      } catch (IllegalArgumentException e) {
        throw unanswered(e);
      }
      // Not the process's own user, who has every token in the environment.
      user = UserGroupInformation.createRemoteUser(UserToken.owner(addressed));
      user.addToken(addressed);
    } else {
      if (new Auth(settings).takesKerberos()) {
        Kerberos.useWith(settings);
        lacksProof = !UserGroupInformation.getLoginUser().hasKerberosCredentials();
      }
      user = UserGroupInformation.getCurrentUser();
    }
    try {
      manager =
          user.doAs(
              (PrivilegedExceptionAction<ApplicationClientProtocol>)
                  () -> ClientRMProxy.createRMProxy(conf, ApplicationClientProtocol.class));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw unanswered(e);
    }
  }

  /** Without a token file, it is the owner's. */
  public static Connection to(LocalCluster cluster, Optional<Path> tokenFile, Screen screen)
      throws IOException {
    DataDir data = cluster.data();
    Settings settings = Settings.load(data.clientConf(), Map.of());
    return new Connection(
        settings,
        Optional.of(UserToken.read(tokenFile.orElse(data.clientToken()))),
        cluster,
        screen);
  }

  public static Connection to(Settings settings, Optional<Path> tokenFile, Screen screen)
      throws IOException {
    return new Connection(settings, tokenFile.flatMap(UserToken::find), null, screen);
  }

  public static boolean hasEnded(ApplicationReport report) {
    return ENDED.contains(report.getYarnApplicationState());
  }

  public Configuration conf() {
    return settings.hadoop();
  }

  /** From now on, calls wait for a manager that has gone away, as in a restart. */
  public void waitOutFailuresUnless(BooleanSupplier impatient) {
    this.impatient = impatient;
  }

  public ApplicationReport report(ApplicationId app) {
    return call(m -> m.getApplicationReport(GetApplicationReportRequest.newInstance(app)))
        .getApplicationReport();
  }

  public List<ApplicationReport> liveApplications() {
    EnumSet<YarnApplicationState> live = EnumSet.complementOf(EnumSet.copyOf(ENDED));
    return call(m -> m.getApplications(GetApplicationsRequest.newInstance(live)))
        .getApplicationList();
  }

  public List<NodeReport> nodes() {
    EnumSet<NodeState> all = EnumSet.allOf(NodeState.class);
    return call(m -> m.getClusterNodes(GetClusterNodesRequest.newInstance(all))).getNodeReports();
  }

  /** Returns when the application has ended. */
  public void kill(ApplicationId app, String reason) throws InterruptedException {
    KillApplicationRequest request = KillApplicationRequest.newInstance(app);
    request.setDiagnostics(reason);
    while (!call(m -> m.forceKillApplication(request)).getIsKillCompleted()) {
      Thread.sleep(RETRY_MILLIS / 4);
    }
  }

  public LogSource logs(ApplicationId app) throws IOException {
    return new HttpLogs(transport, Managers.addresses(settings, Endpoint.WEB), app, bearerToken());
  }

  /** Calls the manager's HTTP port, and gives its JSON whole, with any fields of later releases. */
  public JsonNode api(String method, String target) throws IOException {
    return Json.parse(fetch(method, target), JsonNode.class);
  }

  /** Calls {@code /api/v1}, and gives one of the records of its replies. */
  public <T> T api(String method, String target, Class<T> reply) throws IOException {
    return Json.parse(fetch(method, target), reply);
  }

  public byte[] fetch(String method, String target) throws IOException {
    requireProof();
    HttpCall.Answer answer;
    try {
      answer =
          HttpCall.of(method, target, bearerToken())
              .over(transport)
              .sendToAny(Managers.addresses(settings, Endpoint.WEB));
    } catch (IOException e) {
      throw unanswered(e);
    }
    if (!answer.isOk()) {
      throw new SetupException(answer.text());
    }
    return answer.body;
  }

  /** Sends JSON, and gives the reply as it comes. */
  public InputStream post(String target, String json) throws IOException {
    requireProof();
    HttpCall plain = HttpCall.of("POST", target, bearerToken());
    Map<String, String> headers = new HashMap<>(plain.headers());
    headers.put("Content-Type", "application/json");
    HttpCall.Download reply;
    try {
      reply =
          new HttpCall("POST", target, headers, json, transport)
              .openAny(Managers.addresses(settings, Endpoint.WEB));
    } catch (IOException e) {
      throw unanswered(e);
    }
    if (reply.status() != HttpURLConnection.HTTP_OK) {
      throw new SetupException(reply.whole().text());
    }
    return reply.body();
  }

  /** Whether calls carry a token or a Kerberos ticket. */
  public boolean hasProof() {
    return token.isPresent() || (new Auth(settings).takesKerberos() && !lacksProof);
  }

  public Transport transport() {
    return transport;
  }

  public Settings settings() {
    return settings;
  }

  public @Nullable String bearerToken() throws IOException {
    return token.isPresent() ? token.get().encodeToUrlString() : null;
  }

  public <T> T call(Call<T> call) {
    requireProof();
    Deadline outage = null;
    while (true) {
      try {
        return call.on(manager);
      } catch (IOException | YarnException e) {
        if (isRefusal(e)) {
          throw new SetupException(withoutTrace(e), e);
        }
        if (impatient.getAsBoolean() || (outage != null && outage.hasPassed())) {
          throw unanswered(e);
        }
        if (outage == null) {
          outage = new Deadline(LONGEST_OUTAGE);
          screen.note("The manager at %s does not answer. Waiting for it.".formatted(address()));
        }
        awaitRetry();
      }
    }
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    screen.endProgress();
    impatient = () -> true;
    try {
      if (local != null) {
        local.leave(this::isIdle);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void requireProof() {
    if (lacksProof) {
      throw new SetupException(
          "This cluster needs a Kerberos ticket or a token, and you have neither. Run kinit, or give --token.");
    }
  }

  private boolean isIdle() {
    try {
      return liveApplications().isEmpty();
    } catch (SetupException unknown) {
      return false;
    }
  }

  private void awaitRetry() {
    try {
      Thread.sleep(RETRY_MILLIS);
      // Nobody else would bring an embedded cluster back.
      if (local != null && local.isEmbedded()) {
        local.startUnlessRunning(screen);
      }
    } catch (IOException | InterruptedException e) {
      throw unanswered(e);
    }
  }

  private String address() {
    return String.join(", ", Managers.addresses(settings, Endpoint.CLIENT));
  }

  private SetupException unanswered(Exception cause) {
    return new SetupException(
        "The manager at %s does not answer: %s. Check that it runs, and %s in %s."
            .formatted(
                address(),
                withoutTrace(cause).replaceFirst("\\.$", ""),
                Endpoint.CLIENT.key(),
                settings.directory().orElseThrow()),
        cause);
  }

  /** Whether the manager itself said no, so that asking again would not help. */
  private static boolean isRefusal(Exception e) {
    return Throwables.getRootCause(e) instanceof RemoteException remote
        ? !Set.of(StandbyException.class.getName(), RetriableException.class.getName())
            .contains(remote.getClassName())
        : e instanceof YarnException
            || Throwables.getRootCause(e) instanceof AccessControlException;
  }

  private static String withoutTrace(Exception e) {
    return Causes.describe(e).replaceFirst(" at [\\w.$/]+\\(\\w+\\.java:\\d+\\).*", "");
  }
}
