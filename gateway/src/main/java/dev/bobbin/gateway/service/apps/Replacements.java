package dev.bobbin.gateway.service.apps;

import com.google.common.collect.Comparators;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.AppTokenTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.TokenBytes;
import dev.bobbin.wire.logs.RemoteLogs;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.delegation.AbstractDelegationTokenIdentifier;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets new HDFS tokens for applications that outlive their own, where the site has made the manager
 * a proxy user. Workers fetch resources and upload logs with them.
 */
public final class Replacements {
  private static final Logger LOG = LoggerFactory.getLogger(Replacements.class);
  private static final Text HDFS = new Text("HDFS_DELEGATION_TOKEN");

  /** What workers should have, in Hadoop's storage format. {@code version} is 0 for nothing. */
  public record Offer(long version, Map<AppId, byte[]> tokens) {}

  private record Known(Token<?> token, AbstractDelegationTokenIdentifier id) {}

  private final Renewals renewals;
  private final AppTokenTable table;
  private final AppTable apps;
  private final boolean enabled;
  private final Duration lead;
  private final Set<URI> fileSystems = new HashSet<>();
  private volatile Offer offer = new Offer(0, Map.of());

  public Replacements(Settings settings, Database database, AppTable apps, Renewals renewals)
      throws IOException {
    this.renewals = renewals;
    this.apps = apps;
    table = new AppTokenTable(database);
    enabled = settings.get(ManagerKeys.REPLACES_TOKENS) && new Auth(settings).takesKerberos();
    lead = settings.get(ManagerKeys.REPLACEMENT_LEAD);
    if (enabled) {
      fileSystems.add(FileSystem.getDefaultUri(settings.hadoop()));
      RemoteLogs.of(settings).ifPresent(logs -> fileSystems.add(logs.root()));
      // Before any heartbeat, whose answer would otherwise take a worker's tokens away.
      follow(false);
    }
  }

  /** Empty if the site does not want this. */
  public Optional<Duration> interval() {
    return Optional.of(Comparators.min(Duration.ofMinutes(1), lead.dividedBy(10).plusMillis(100)))
        .filter(unused -> enabled);
  }

  public Offer offer() {
    return offer;
  }

  /** Every manager reads what there is, and the one {@code inCharge} gets what is due. */
  public void follow(boolean inCharge) throws IOException {
    Text manager = new Text(UserGroupInformation.getLoginUser().getUserName());
    Map<AppId, byte[]> fresh = new TreeMap<>();
    Hasher version = Hashing.murmur3_128().newHasher();
    List<AppId> due = new ArrayList<>();
    for (Map.Entry<Integer, List<AppTokenTable.Held>> held : table.byApp().entrySet()) {
      AppId app = new AppId(apps.cluster(), held.getKey());
      List<Known> oldestFirst =
          Renewals.decode(held.getValue()).stream()
              .filter(token -> token.getKind().equals(HDFS))
              .flatMap(token -> Tokens.identifierOf(token).map(id -> new Known(token, id)).stream())
              .sorted(Comparator.comparingLong(known -> known.id().getMaxDate()))
              .toList();
      Credentials own = new Credentials();
      oldestFirst.stream()
          .filter(known -> manager.equals(known.id().getRealUser()))
          .forEach(known -> own.addToken(known.token().getService(), known.token()));
      if (own.numberOfTokens() > 0) {
        byte[] bytes = TokenBytes.bytes(own);
        fresh.put(app, bytes);
        version.putInt(app.number()).putBytes(bytes);
      }
      if (inCharge
          && !oldestFirst.isEmpty()
          && isDue(oldestFirst.get(oldestFirst.size() - 1).id())) {
        due.add(app);
      }
    }
    offer = new Offer(fresh.isEmpty() ? 0 : version.hash().asLong() | 1, fresh);
    due.forEach(this::replace);
  }

  /** A token whose whole life is shorter than the lead still gets to live half of it. */
  private boolean isDue(AbstractDelegationTokenIdentifier token) {
    return token.getMaxDate() - System.currentTimeMillis()
        < Math.min(lead.toMillis(), (token.getMaxDate() - token.getIssueDate()) / 2);
  }

  private void replace(AppId id) {
    try {
      Optional<AppView> app = apps.find(id);
      if (app.isPresent()) {
        renewals.obtain(id, app.get().submission().user(), fileSystems);
      }
    } catch (YarnException | IOException e) {
      LOG.warn("Cannot replace the HDFS tokens of {} yet: {}", id, Causes.describe(e));
    }
  }
}
