package dev.bobbin.gateway.service.apps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Futures;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.auth.tokens.UserTokens;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.core.Threads;
import dev.bobbin.gateway.service.logs.Aggregation;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Secret;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.AppTokenTable;
import dev.bobbin.persistence.AppTokenTable.Held;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.security.PrivilegedExceptionAction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps applications' delegation tokens alive while they run, and cancels them afterwards. Only
 * those that name the manager as their renewer: the rest reach the containers untouched.
 */
public final class Renewals implements AutoCloseable {
  public static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  private static final Logger LOG = LoggerFactory.getLogger(Renewals.class);
  private static final int MAX_TOKENS = 100;
  private static final int THREADS = 16;
  private static final long RETRY_MS = 30_000;
  private static final long PATIENCE_MS = Actors.HOLD.toMillis();

  /** How long a submission may take to be stored, and how long its logs to be uploaded. */
  private static final long GRACE_MS = Duration.ofMinutes(10).toMillis();

  private final Configuration conf;
  private final boolean kerberos;
  private final String renewer;
  private final AppTokenTable table;
  private final AppTable apps;
  private final UserTokens own;
  private final Aggregation aggregation;
  private final TimelineTokens timeline;
  private final ExecutorService calls = Threads.pool("token-renewal", THREADS);

  public Renewals(
      Settings settings, Database database, AppTable apps, UserTokens own, Aggregation aggregation)
      throws IOException {
    this.apps = apps;
    this.own = own;
    this.aggregation = aggregation;
    table = new AppTokenTable(database);
    timeline = new TimelineTokens(settings);
    kerberos = new Auth(settings).takesKerberos();
    renewer =
        kerberos
            ? UserGroupInformation.getLoginUser().getShortUserName()
            : System.getProperty("user.name");
    conf = settings.hadoop();
    conf.setInt("ipc.client.connect.max.retries", 0);
    conf.setInt("ipc.client.connect.max.retries.on.timeouts", 0);
    conf.setInt("ipc.client.connect.timeout", 3000);
    conf.setLong("ipc.client.rpc-timeout.ms", PATIENCE_MS);
  }

  /**
   * Renews each token once. That also proves that the submitter has it, which an issuer does not
   * check when it cancels one.
   */
  public void adopt(AppId app, ByteBuffer credentials, boolean cancelAtTheEnd)
      throws YarnException, IOException {
    if (!credentials.hasRemaining()) {
      return;
    }
    List<Token<?>> tokens = new ArrayList<>();
    for (Token<?> token : Set.copyOf(TokenBytes.credentials(credentials).getAllTokens())) {
      if (Tokens.identifierOf(token)
              .filter(id -> id.getRenewer().toString().equals(renewer))
              .isPresent()
          && (own.isOwn(token) || (kerberos && token.isManaged()))) {
        tokens.add(token);
      }
    }
    if (tokens.size() > MAX_TOKENS) {
      throw new YarnException(
          "The submission has %d tokens to renew, over the limit of %d."
              .formatted(tokens.size(), MAX_TOKENS));
    }
    List<Future<Long>> renewals = inParallel(tokens, this::renew);
    List<Held> held = new ArrayList<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token<?> token = tokens.get(i);
      try {
        String encoded = token.encodeToUrlString();
        String digest =
            Hashing.sha256()
                .newHasher()
                .putBytes(token.getIdentifier())
                .putBytes(token.getPassword())
                .hash()
                .toString();
        held.add(new Held(digest, Secret.of(encoded.getBytes(UTF_8)), outcome(renewals.get(i))));
      } catch (ExecutionException | CancellationException e) {
        if (e.getCause() instanceof StandbyException outage) {
          throw outage;
        }
        throw new YarnException(
            "Cannot renew the application's %s: %s".formatted(describe(token), reason(e)));
      }
    }
    if (!held.isEmpty()) {
      Refusals.storing(
          () -> {
            table.add(app.number(), held, cancelAtTheEnd, System.currentTimeMillis());
            return true;
          });
    }
  }

  /**
   * Gets an application new tokens for these file systems, as its user's proxy, and looks after
   * them.
   */
  void obtain(AppId app, String user, Set<URI> fileSystems) throws YarnException, IOException {
    Credentials fresh = new Credentials();
    UserGroupInformation manager = UserGroupInformation.getLoginUser();
    manager.checkTGTAndReloginFromKeytab();
    try {
      UserGroupInformation.createProxyUser(user, manager)
          .doAs(
              (PrivilegedExceptionAction<Boolean>)
                  () -> {
                    for (URI place : fileSystems) {
                      try (FileSystem files = FileSystem.newInstance(place, conf)) {
                        files.addDelegationTokens(manager.getUserName(), fresh);
                      }
                    }
                    return true;
                  });
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StandbyException("The manager is stopping.");
    }
    if (fresh.numberOfTokens() == 0) {
      throw new IOException("%s gave no token".formatted(fileSystems));
    }
    adopt(app, ByteBuffer.wrap(TokenBytes.bytes(fresh)), true);
  }

  /** One manager does this. Should two overlap, a second renewal or cancellation does no harm. */
  public void catchUp() {
    try {
      renewWhatIsDue();
      for (int app : table.endedApps(System.currentTimeMillis() - GRACE_MS)) {
        release(app);
      }
    } catch (YarnException | IOException e) {
      LOG.warn("Cannot look after the applications' tokens: {}", Causes.describe(e));
    }
  }

  @Override
  public void close() {
    calls.shutdownNow();
  }

  private void renewWhatIsDue() throws IOException {
    List<Held> due = table.due(System.currentTimeMillis(), THREADS * 4);
    List<Token<?>> tokens = decode(due);
    List<Future<Long>> renewals = inParallel(tokens, this::renew);
    for (int i = 0; i < due.size(); i++) {
      long next;
      try {
        next = outcome(renewals.get(i));
      } catch (ExecutionException | CancellationException e) {
        LOG.warn("Cannot renew the {}: {}", describe(tokens.get(i)), reason(e));
        next =
            e.getCause() instanceof SecretManager.InvalidToken
                ? Long.MAX_VALUE
                : System.currentTimeMillis() + RETRY_MS;
      }
      table.schedule(due.get(i).digest(), next);
    }
  }

  /** A submission that was never stored leaves its tokens to its client. */
  private void release(int number) throws YarnException, IOException {
    AppView app = apps.find(new AppId(apps.cluster(), number)).orElse(null);
    if (app != null) {
      if (isUploadingLogs(app)) {
        return;
      }
      List<Token<?>> tokens = decode(table.toCancelAfter(number));
      List<Future<Long>> cancellations = inParallel(tokens, this::cancel);
      for (int i = 0; i < tokens.size(); i++) {
        try {
          outcome(cancellations.get(i));
        } catch (ExecutionException | CancellationException e) {
          LOG.warn(
              "Cannot cancel the {} of {}, which is left to expire: {}",
              describe(tokens.get(i)),
              app.id(),
              reason(e));
        }
      }
    }
    table.remove(number);
  }

  /** Workers write the logs with the application's tokens. */
  private boolean isUploadingLogs(AppView app) throws YarnException, IOException {
    LogAggregationStatus logs = aggregation.status(app);
    return (logs == LogAggregationStatus.RUNNING
            || logs == LogAggregationStatus.RUNNING_WITH_FAILURE)
        && System.currentTimeMillis() - requireNonNull(app.outcome()).at() < GRACE_MS;
  }

  /**
   * Gives the time of the next renewal: halfway to the expiry, which leaves time for a failover.
   */
  private long renew(Token<?> token) throws YarnException, IOException, InterruptedException {
    long expiry;
    if (own.isOwn(token)) {
      expiry = own.renew(own.find(token));
    } else {
      expiry =
          asManager(() -> TimelineTokens.isOne(token) ? timeline.renew(token) : token.renew(conf));
    }
    boolean last = Tokens.identifierOf(token).filter(id -> expiry >= id.getMaxDate()).isPresent();
    return last ? Long.MAX_VALUE : System.currentTimeMillis() / 2 + expiry / 2;
  }

  private long cancel(Token<?> token) throws YarnException, IOException, InterruptedException {
    if (own.isOwn(token)) {
      own.revoke(List.of(own.find(token).id()));
    } else {
      asManager(
          () -> {
            if (TimelineTokens.isOne(token)) {
              timeline.cancel(token);
            } else {
              token.cancel(conf);
            }
            return 0L;
          });
    }
    return System.currentTimeMillis();
  }

  /** A pool's thread would otherwise act as the caller whose submission started it. */
  private static long asManager(PrivilegedExceptionAction<Long> call)
      throws IOException, InterruptedException {
    UserGroupInformation manager = UserGroupInformation.getLoginUser();
    manager.checkTGTAndReloginFromKeytab();
    return manager.doAs(call);
  }

  private interface Call {
    long on(Token<?> token) throws YarnException, IOException, InterruptedException;
  }

  /** An issuer that does not answer must hold up neither the others nor the caller. */
  private List<Future<Long>> inParallel(List<Token<?>> tokens, Call call) throws StandbyException {
    try {
      return calls.invokeAll(
          tokens.stream().<Callable<Long>>map(token -> () -> call.on(token)).toList(),
          PATIENCE_MS,
          TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StandbyException("The manager is stopping.");
    }
  }

  static List<Token<?>> decode(List<Held> held) throws IOException {
    List<Token<?>> tokens = new ArrayList<>();
    for (Held one : held) {
      tokens.add(TokenBytes.token(new String(one.token().bytes(), UTF_8)));
    }
    return tokens;
  }

  private static String describe(Token<?> token) {
    return token.getKind() + " for " + token.getService();
  }

  private static long outcome(Future<Long> call) throws ExecutionException {
    return requireNonNull(Futures.getDone(call));
  }

  private static String reason(Exception e) {
    return e instanceof CancellationException
        ? "no answer came within %d s".formatted(PATIENCE_MS / 1000)
        : Causes.describe(e).replaceFirst(" at [\\w.$/]+\\(.*", "");
  }
}
