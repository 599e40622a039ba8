package dev.bobbin.gateway.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Optional;

/** Without a token, Hadoop's HTTP clients give their name once, and expect it back in a cookie. */
public final class NameCookie {
  private static final String COOKIE = "hadoop.auth";

  private NameCookie() {}

  public static void handshake(Context context) {
    context.header(
        "Set-Cookie",
        "%s=\"%s\"; Path=/ws; HttpOnly; SameSite=Strict"
            .formatted(COOKIE, URLEncoder.encode(WebUsers.of(context), UTF_8)));
  }

  /** The name that the caller gives, which only simple authentication believes. */
  public static Optional<String> claimedName(Context context) {
    return Optional.ofNullable(context.queryParam("user.name"))
        .or(
            () ->
                Optional.ofNullable(context.cookie(COOKIE))
                    .filter(cookie -> cookie.matches("([^%]|%\\p{XDigit}{2}){1,500}"))
                    .map(cookie -> URLDecoder.decode(cookie.replace("\"", ""), UTF_8)));
  }
}
