package dev.bobbin.gateway.web;

import static java.util.Objects.requireNonNull;

import dev.bobbin.gateway.tokens.Tickets;
import dev.bobbin.gateway.tokens.Tokens;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.wire.TokenBytes;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.ipc.StandbyException;

/** Says who is behind an HTTP request. */
public final class WebUsers {
  /** Where Hadoop's own HTTP clients put a token. */
  public static final String HADOOP_TOKEN_HEADER = "X-Hadoop-Delegation-Token";

  private static final String ATTRIBUTE = "bobbin.user";

  /** YARN's name for a caller that gives none. */
  private static final String ANONYMOUS = "dr.who";

  private final Auth auth;
  private final Tokens tokens;

  public WebUsers(Auth auth, Tokens tokens) {
    this.auth = auth;
    this.tokens = tokens;
  }

  public static String of(Context context) {
    return requireNonNull(context.attribute(ATTRIBUTE));
  }

  public void authenticate(Context context) throws StandbyException {
    Optional<String> bearer =
        HttpServers.bearerToken(context)
            .or(() -> Optional.ofNullable(context.header(HADOOP_TOKEN_HEADER)));
    if (bearer.isEmpty()) {
      HttpServers.requireTrustedNetwork(context, auth);
      // Without a token, nothing else keeps another site's page from acting through a browser.
      if (context.header("Origin") != null) {
        throw new ForbiddenResponse("A request from a web page needs a token.");
      }
      context.attribute(ATTRIBUTE, NameCookie.claimedName(context).orElse(ANONYMOUS));
      return;
    }
    if (Tickets.looksLikeOne(bearer.get())) {
      context.attribute(
          ATTRIBUTE,
          tokens
              .tickets()
              .userOf(Tickets.Purpose.SESSION, "", bearer.get())
              .orElseThrow(
                  () ->
                      new UnauthorizedResponse(
                          "The session has expired. Run \"bobbin ui\" for a new sign-in link.")));
      return;
    }
    context.attribute(ATTRIBUTE, ownerOf(bearer.get(), tokens, context));
  }

  /** Answers 401 unless this is a user's token. */
  public static String ownerOf(String token, Tokens tokens, Context context)
      throws StandbyException {
    try {
      return tokens.users().verify(TokenBytes.token(token)).getOwner().toString();
    } catch (StandbyException e) {
      throw e;
    } catch (IOException | IllegalArgumentException e) {
      context.header("WWW-Authenticate", "Bearer");
      throw new UnauthorizedResponse(
          "The token is not valid for this cluster. Get one with: eval \"$(bobbin env)\"");
    }
  }
}
