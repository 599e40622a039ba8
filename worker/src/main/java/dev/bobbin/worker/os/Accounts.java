package dev.bobbin.worker.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.Auth;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides in which account a container runs. */
public final class Accounts {
  private static final Logger LOG = LoggerFactory.getLogger(Accounts.class);

  private static final long PATIENCE_SECONDS = 10;
  private static final int GETENT_NOT_FOUND = 2;

  private record Reply(int exitCode, String text) {}

  /** The directories that exist, and that a container must be able to enter. */
  public interface Needed {
    List<Path> directories() throws IOException;
  }

  private final Account worker;
  private final Optional<String> shared;
  private final String forUnverified;
  private final Needed needed;
  private final int serviceUid;
  private final boolean serviceUidIsChosen;
  private final Cache<String, Account> recent =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).maximumSize(10_000).build();

  public Accounts(Settings settings, Account worker, Needed needed) {
    this.worker = worker;
    this.needed = needed;
    serviceUid = settings.get(WorkerKeys.SERVICE_UID);
    serviceUidIsChosen = settings.find(WorkerKeys.SERVICE_UID).isPresent();
    shared = settings.find(WorkerKeys.SHARED_ACCOUNT);
    forUnverified = settings.get(WorkerKeys.UNVERIFIED_ACCOUNT);
    if (forUnverified.equals("root")) {
      throw settings.invalid(WorkerKeys.UNVERIFIED_ACCOUNT, "an account other than root");
    }
    if (shared.isPresent() && !shared.get().equals(worker.name()) && worker.uid() != 0) {
      throw settings.invalid(
          WorkerKeys.SHARED_ACCOUNT,
          "%s, since only root can switch accounts".formatted(worker.name()));
    }
    if (shared.equals(Optional.of("root"))) {
      LOG.info(
          "{} is root: whoever may submit an application has root's rights on this machine.",
          WorkerKeys.SHARED_ACCOUNT);
    }
  }

  /** Whether containers may run in other accounts than the worker's. */
  public boolean switches() {
    return worker.uid() == 0 && !shared.equals(Optional.of(worker.name()));
  }

  /**
   * For auxiliary services that are not Bobbin's own. By default it is nobody's, so it owns nothing
   * else.
   */
  public Account forServices() throws IOException {
    for (String database : serviceUidIsChosen ? List.<String>of() : List.of("passwd", "group")) {
      if (run(Account.OWN, List.of("getent", database, Integer.toString(serviceUid))).exitCode()
          != GETENT_NOT_FOUND) {
        throw new SetupException(
            "Auxiliary services need a user and group id of their own, and %d may be taken. Set %s to a free one."
                .formatted(serviceUid, WorkerKeys.SERVICE_UID));
      }
    }
    return new Account("", serviceUid, serviceUid);
  }

  public String nameFor(ContainerTokenIdentifier grant) {
    return shared.orElse(isUnverified(grant) ? forUnverified : grant.getApplicationSubmitter());
  }

  /** Whether the worker would run this container in another account than its own. */
  public boolean switchesFor(ContainerTokenIdentifier grant) {
    return worker.uid() == 0 && !nameFor(grant).equals(worker.name());
  }

  /**
   * Throws what {@link #of} would without its memory, or if the account cannot enter one of these.
   */
  public void verify(ContainerTokenIdentifier grant, List<Path> directories) throws IOException {
    recent.invalidate(nameFor(grant));
    Account account = of(grant);
    if (!directories.isEmpty()) {
      requireReach(account, directories);
    }
  }

  /** The account, or an exception that tells the user why the container cannot run here. */
  public Account of(ContainerTokenIdentifier grant) throws IOException {
    String name = nameFor(grant);
    if (name.equals(worker.name()) && (shared.isPresent() || !isUnverified(grant))) {
      return worker;
    }
    if (worker.uid() != 0) {
      throw new IOException(
          "This worker runs as %s and cannot switch accounts, so it refuses containers of %s. Run it as root, or let all users share its account with %s=%s."
              .formatted(
                  worker.name(),
                  isUnverified(grant)
                      ? "users whose names nobody has checked (--auth simple)"
                      : grant.getApplicationSubmitter(),
                  WorkerKeys.SHARED_ACCOUNT,
                  worker.name()));
    }
    Account account = recent.getIfPresent(name);
    if (account == null) {
      account = lookUp(name);
      requireReach(account, needed.directories());
      recent.put(name, account);
    }
    return account;
  }

  private static boolean isUnverified(ContainerTokenIdentifier grant) {
    return grant.getAllcationTags().contains(Auth.UNVERIFIED_TAG);
  }

  private static Account lookUp(String name) throws IOException {
    Reply entry =
        name.contains("\0")
            ? new Reply(GETENT_NOT_FOUND, "")
            : run(Account.OWN, List.of("getent", "passwd", "--", name));
    if (entry.exitCode() != 0 && entry.exitCode() != GETENT_NOT_FOUND) {
      throw new IOException(
          "This worker cannot look up the account \"%s\": getent ended with %d. %s"
              .formatted(name, entry.exitCode(), entry.text()));
    }
    List<String> fields = Splitter.on(':').splitToList(entry.text());
    // getent takes a number for a uid, and would find root under the name "0".
    if (fields.size() < 4 || !fields.get(0).equals(name)) {
      throw new IOException(
          "This worker's machine has no account \"%s\" to run the container in. Create it, or name one for all users in %s."
              .formatted(name, WorkerKeys.SHARED_ACCOUNT));
    }
    Account account =
        new Account(
            name, Integer.parseUnsignedInt(fields.get(2)), Integer.parseUnsignedInt(fields.get(3)));
    if (account.uid() == 0) {
      throw new IOException(
          "The account \"%s\" has root's user id, and only root's own containers get that."
              .formatted(name));
    }
    return account;
  }

  private static void requireReach(Account account, List<Path> directories) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                "/bin/bash",
                "-c",
                "for d; do [[ -x $d ]] || echo \"It cannot enter $d.\"; done",
                "reach"));
    directories.forEach(directory -> command.add(directory.toString()));
    Reply reply = run(account, command);
    String complaint = reply.text();
    if (reply.exitCode() != 0) {
      throw new IOException(
          "This worker cannot switch to the account %s: %s. It needs util-linux's setpriv, and the right to change user."
              .formatted(account.name(), complaint));
    }
    if (!complaint.isEmpty()) {
      throw new IOException(
          "This worker cannot run a container in the account %s. %s Every account must be able to reach the worker's --data directory, its JDK and Bobbin's installation."
              .formatted(account.name(), complaint.replace('\n', ' ')));
    }
  }

  private static Reply run(Account account, List<String> command) throws IOException {
    Process process = account.command(command).redirectErrorStream(true).start();
    try {
      if (process
          .onExit()
          .completeOnTimeout(process, PATIENCE_SECONDS, TimeUnit.SECONDS)
          .join()
          .isAlive()) {
        throw new IOException(
            "This worker's look-up of an account took more than %d s.".formatted(PATIENCE_SECONDS));
      }
      return new Reply(
          process.exitValue(), new String(process.getInputStream().readAllBytes(), UTF_8).strip());
    } finally {
      process.destroyForcibly();
    }
  }
}
