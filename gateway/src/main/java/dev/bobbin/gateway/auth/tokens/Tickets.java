package dev.bobbin.gateway.auth.tokens;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.bobbin.gateway.auth.Identity;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Short-lived, signed proofs of who a browser's user is. Each is good for one purpose only. */
public final class Tickets {
  /** What a ticket is good for, and for how long. */
  public enum Purpose {
    /** To be exchanged for a session. It travels in a link, so it expires soon. */
    SIGN_IN(Duration.ofMinutes(5)),
    SESSION(Duration.ofHours(12)),
    /** To see one application's own pages, whose scripts can read the ticket. */
    APP_UI(Duration.ofHours(12)),
    /** Sent to a worker in place of the caller's own proof. It opens one application's logs. */
    LOGS(Duration.ofMinutes(5)),
    /** Sent to a worker, once it has been audited. It starts one command in one container. */
    EXEC(Duration.ofSeconds(30));

    final Duration lifetime;

    Purpose(Duration lifetime) {
      this.lifetime = lifetime;
    }
  }

  private static final Pattern FORM =
      Pattern.compile(
          "(([\\w-]{1,2000})\\.(\\d{1,9})\\.(\\d{1,15})(?:\\.(\\d{1,18}))?)\\.([\\w-]{43})");
  private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

  private final KeyRing keys;
  private final LongSupplier clock;

  Tickets(KeyRing keys, LongSupplier clock) {
    this.keys = keys;
    this.clock = clock;
  }

  /** Hadoop's tokens have no dot. */
  public static boolean looksLikeOne(String text) {
    return text.contains(".");
  }

  /** {@code scope} narrows the purpose, as to one application. */
  public String issue(Purpose purpose, String scope, Identity holder) {
    // The same for a minute, so that a worker can remember what the manager said of it.
    long minute = clock.getAsLong() / 60_000 * 60_000;
    long from = purpose == Purpose.LOGS ? minute : clock.getAsLong();
    String claim =
        BASE64.encodeToString(holder.user().getBytes(UTF_8))
            + "."
            + holder.token()
            + "."
            + (from + purpose.lifetime.toMillis())
            + (holder.session() == 0 ? "" : "." + holder.session());
    return claim + "." + signature(purpose, scope, claim);
  }

  /** The holder, if the ticket is genuine, current, and for this purpose and scope. */
  public Optional<Identity> holderOf(Purpose purpose, String scope, String ticket) {
    Matcher parts = FORM.matcher(ticket);
    boolean valid =
        parts.matches()
            && Long.parseLong(parts.group(4)) > clock.getAsLong()
            && MessageDigest.isEqual(
                signature(purpose, scope, parts.group(1)).getBytes(UTF_8),
                parts.group(6).getBytes(UTF_8));
    return valid
        ? Optional.of(
            Identity.of(
                    new String(Base64.getUrlDecoder().decode(parts.group(2)), UTF_8),
                    Identity.Proof.TICKET,
                    Integer.parseInt(parts.group(3)))
                .inSession(parts.group(5) == null ? 0 : Long.parseLong(parts.group(5))))
        : Optional.empty();
  }

  private String signature(Purpose purpose, String scope, String claim) {
    return BASE64.encodeToString(
        Hashing.hmacSha256(keys.current().secret().getEncoded())
            .hashString(purpose + " " + scope + " " + claim, UTF_8)
            .asBytes());
  }
}
