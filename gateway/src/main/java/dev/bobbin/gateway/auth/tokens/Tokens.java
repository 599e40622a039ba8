package dev.bobbin.gateway.auth.tokens;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Policy;
import dev.bobbin.persistence.KeyTable;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.CollectorToken;
import dev.bobbin.selectors.TokenSelectors;
import dev.bobbin.wire.Auth;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.proto.SecurityProtos.TokenProto;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.delegation.AbstractDelegationTokenIdentifier;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.security.client.ClientToAMTokenIdentifier;
import org.apache.hadoop.yarn.security.client.ClientToAMTokenSecretManager;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.security.client.TimelineDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.impl.pb.MasterKeyPBImpl;
import org.jspecify.annotations.Nullable;

/** Every kind of token that the manager issues. */
public final class Tokens {
  private static final String WORKER_USER = "bobbin-worker";

  private final Signer<RMDelegationTokenIdentifier> users;
  private final Signer<RMDelegationTokenIdentifier> workers;
  private final Signer<AMRMTokenIdentifier> masters;
  private final Signer<ContainerTokenIdentifier> containers;
  private final Signer<NMTokenIdentifier> nodes;
  private final Signer<TimelineDelegationTokenIdentifier> timeline;
  private final @Nullable KeyRing clientKeys;
  private final Tickets tickets;
  private final ReportTokens reports;

  private final Set<String> containerTags;

  private final long firstEpoch;
  private final long containerExpiryMs;

  /** For a process that launches no masters. */
  public Tokens(KeyTable table, ManagerSettings settings, long firstEpoch, LongSupplier clock) {
    this(table, settings, firstEpoch, clock, () -> "");
  }

  /** {@code clientPorts} is the service of masters' {@link ReportTokens}. */
  public Tokens(
      KeyTable table,
      ManagerSettings settings,
      long firstEpoch,
      LongSupplier clock,
      Supplier<String> clientPorts) {
    this.firstEpoch = firstEpoch;
    Policy policy = settings.policy();
    containerExpiryMs = policy.containerExpiryMs();
    Function<Duration, KeyRing.Rolling> viaNodes =
        roll ->
            new KeyRing.Rolling(
                roll.toMillis(), Math.min(roll.toMillis() / 2, policy.nodeExpiryMs() * 3 / 2), 0);
    Function<String, KeyRing> lasting =
        purpose -> new KeyRing(table, purpose, KeyRing.Rolling.NEVER, clock);
    users = delegationSigner(lasting.apply("user"));
    // A client prefers any token to a name or a Kerberos ticket, either of which can do more.
    boolean onlyTokens = !settings.auth().isSimple() && !settings.auth().takesKerberos();
    reports = new ReportTokens(users, onlyTokens ? clientPorts : () -> "");
    workers = delegationSigner(lasting.apply("worker"));
    tickets = new Tickets(lasting.apply("ticket"), clock);
    clientKeys = settings.auth().takesKerberos() ? lasting.apply("client") : null;
    containerTags = settings.auth().isSimple() ? Set.of(Auth.UNVERIFIED_TAG) : Set.of();
    timeline =
        new Signer<>(
            lasting.apply("timeline"),
            TimelineDelegationTokenIdentifier::new,
            TimelineDelegationTokenIdentifier::getMasterKeyId);
    masters =
        new Signer<>(
            new KeyRing(
                table,
                "master",
                new KeyRing.Rolling(
                    settings.masterKeyRoll().toMillis(), 0, policy.masterExpiryMs() * 3 / 2),
                clock),
            AMRMTokenIdentifier::new,
            AMRMTokenIdentifier::getKeyId);
    containers =
        new Signer<>(
            new KeyRing(table, "container", viaNodes.apply(settings.containerKeyRoll()), clock),
            ContainerTokenIdentifier::new,
            ContainerTokenIdentifier::getMasterKeyId);
    nodes =
        new Signer<>(
            new KeyRing(table, "node", viaNodes.apply(settings.nodeKeyRoll()), clock),
            NMTokenIdentifier::new,
            NMTokenIdentifier::getKeyId);
  }

  public Signer<RMDelegationTokenIdentifier> users() {
    return users;
  }

  public Signer<RMDelegationTokenIdentifier> workers() {
    return workers;
  }

  public Signer<AMRMTokenIdentifier> masters() {
    return masters;
  }

  public Signer<TimelineDelegationTokenIdentifier> timeline() {
    return timeline;
  }

  public Tickets tickets() {
    return tickets;
  }

  public ReportTokens reports() {
    return reports;
  }

  public KeyRing containerKeys() {
    return containers.keys();
  }

  public KeyRing nodeKeys() {
    return nodes.keys();
  }

  public void rollKeysIfDue() {
    Stream.of(masters, containers, nodes).forEach(signer -> signer.keys().rollIfDue());
  }

  public Token<RMDelegationTokenIdentifier> forWorkers() {
    Token<RMDelegationTokenIdentifier> token = workers.sign(keyId -> owned(WORKER_USER, keyId), "");
    token.setKind(TokenSelectors.WORKER_TOKEN_KIND);
    return token;
  }

  /**
   * The service stays empty, so that a new token replaces the old one in the master's credentials.
   */
  public Token<AMRMTokenIdentifier> forMaster(AttemptId attempt) {
    return masters.sign(keyId -> new AMRMTokenIdentifier(Convert.yarn(attempt), keyId), "");
  }

  /** The key with which a master checks its clients. Masters do that only under Kerberos. */
  public byte @Nullable [] clientKey(AttemptId attempt) {
    return clientKeys == null
        ? null
        : Hashing.hmacSha256(clientKeys.current().secret().getEncoded())
            .hashString(attempt.toString(), UTF_8)
            .asBytes();
  }

  /** What a user shows to an attempt's master, if masters check their clients. */
  public org.apache.hadoop.yarn.api.records.@Nullable Token forClientOf(
      AttemptId attempt, String user) {
    byte[] key = clientKey(attempt);
    return key == null
        ? null
        : record(
            new Token<>(
                new ClientToAMTokenIdentifier(Convert.yarn(attempt), user),
                new ClientToAMTokenSecretManager(Convert.yarn(attempt), key)));
  }

  public Token<NMTokenIdentifier> forNode(AttemptId attempt, NodeId node, String user) {
    return nodes.sign(
        keyId -> new NMTokenIdentifier(Convert.yarn(attempt), Convert.nodeId(node), user, keyId),
        node.toString());
  }

  /**
   * The token in collector data, if there is one. Its renewer names the application whose collector
   * renews it.
   */
  public org.apache.hadoop.yarn.api.records.@Nullable Token forCollector(
      AppId app, CollectorData data) {
    CollectorToken token = data.token();
    if (token == null) {
      try {
        return data.foreignToken() == null
            ? null
            : new TokenPBImpl(TokenProto.parseFrom(data.foreignToken().bytes()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return record(
        timeline.sign(
            keyId -> {
              TimelineDelegationTokenIdentifier identifier =
                  new TimelineDelegationTokenIdentifier(
                      new Text(token.owner()), new Text(app.toString()), new Text());
              identifier.setMasterKeyId(keyId);
              identifier.setSequenceNumber(token.serial());
              identifier.setIssueDate(token.issuedAt());
              identifier.setMaxDate(token.maxDate());
              return identifier;
            },
            data.address()));
  }

  public LaunchTokens forLaunches(String user, @Nullable LogPatterns logs) {
    return new LaunchTokens(
        containerKeys().current(),
        nodeKeys().current(),
        user,
        firstEpoch,
        containerExpiryMs,
        containerTags,
        logs);
  }

  public static org.apache.hadoop.yarn.api.records.Token record(Token<?> token) {
    return org.apache.hadoop.yarn.api.records.Token.newInstance(
        token.getIdentifier(),
        token.getKind().toString(),
        token.getPassword(),
        token.getService().toString());
  }

  /** Every kind of delegation token starts with the same fields, so its own class is not needed. */
  public static Optional<AbstractDelegationTokenIdentifier> identifierOf(Token<?> token) {
    RMDelegationTokenIdentifier yarns = new RMDelegationTokenIdentifier();
    AbstractDelegationTokenIdentifier identifier =
        token.getKind().equals(yarns.getKind())
            ? yarns
            : new org.apache.hadoop.security.token.delegation.web.DelegationTokenIdentifier(
                token.getKind());
    try {
      identifier.readFields(new DataInputStream(new ByteArrayInputStream(token.getIdentifier())));
      return Optional.of(identifier);
    } catch (IOException | RuntimeException otherKind) {
      return Optional.empty();
    }
  }

  public static MasterKey record(KeyRing.Key key) {
    MasterKey record = new MasterKeyPBImpl();
    record.setKeyId(key.id());
    record.setBytes(ByteBuffer.wrap(key.secret().getEncoded()));
    return record;
  }

  private static Signer<RMDelegationTokenIdentifier> delegationSigner(KeyRing keys) {
    return new Signer<>(
        keys, RMDelegationTokenIdentifier::new, RMDelegationTokenIdentifier::getMasterKeyId);
  }

  /** The same at every start, so that a shell's exported token stays good. */
  private RMDelegationTokenIdentifier owned(String user, int keyId) {
    RMDelegationTokenIdentifier identifier =
        new RMDelegationTokenIdentifier(new Text(user), new Text(), new Text());
    identifier.setMasterKeyId(keyId);
    identifier.setIssueDate(firstEpoch);
    identifier.setMaxDate(Long.MAX_VALUE);
    return identifier;
  }
}
