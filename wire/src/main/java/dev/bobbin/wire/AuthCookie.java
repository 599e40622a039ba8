package dev.bobbin.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.javalin.http.Context;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The cookie that Hadoop's HTTP clients get from their opening OPTIONS request, and send in place
 * of a name or a ticket. They insist on its form.
 */
public final class AuthCookie {
  private static final String NAME = "hadoop.auth";
  private static final Duration LIFETIME = Duration.ofHours(1);
  private static final Pattern FORM =
      Pattern.compile(
          "\"?(u=((?:[\\w.*+-]|%\\p{XDigit}{2}){1,800})&p=-&t=\\w+&e=(\\d{1,15}))&s=(\\p{XDigit}+)\"?");

  /** A client whose cookie another process does not accept negotiates again. */
  private final Supplier<HashFunction> mac =
      Suppliers.memoize(
          () -> {
            byte[] key = new byte[32];
            new SecureRandom().nextBytes(key);
            return Hashing.hmacSha256(key);
          });

  /** Only a cookie for a user whom Kerberos has proved counts as proof later. */
  public void set(Context context, String user, boolean byKerberos) {
    String claim =
        "u=%s&p=-&t=%s&e=%d"
            .formatted(
                URLEncoder.encode(user, UTF_8),
                byKerberos ? "kerberos" : "simple",
                System.currentTimeMillis() + LIFETIME.toMillis());
    context.header(
        "Set-Cookie",
        "%s=\"%s&s=%s\"; Path=/ws; HttpOnly; SameSite=Strict%s"
            .formatted(
                NAME,
                claim,
                byKerberos ? signature(claim) : "0",
                context.req().isSecure() ? "; Secure" : ""));
  }

  /** The name that the caller gives, which only simple authentication believes. */
  public static Optional<String> claimedName(Context context) {
    return Optional.ofNullable(context.queryParam("user.name"))
        .or(() -> parts(context).map(AuthCookie::user));
  }

  Optional<String> provenName(Context context) {
    return parts(context)
        .filter(
            parts ->
                Long.parseLong(parts.group(3)) > System.currentTimeMillis()
                    && MessageDigest.isEqual(
                        signature(parts.group(1)).getBytes(UTF_8), parts.group(4).getBytes(UTF_8)))
        .map(AuthCookie::user);
  }

  private static Optional<Matcher> parts(Context context) {
    return Optional.ofNullable(context.cookie(NAME)).map(FORM::matcher).filter(Matcher::matches);
  }

  private static String user(Matcher parts) {
    return URLDecoder.decode(parts.group(2), UTF_8);
  }

  private String signature(String claim) {
    return mac.get().hashString(claim, UTF_8).toString();
  }
}
