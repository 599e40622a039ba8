package dev.bobbin.gateway.http;

import static java.util.Objects.requireNonNull;

import dev.bobbin.gateway.auth.Identity;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.auth.rights.Endpoints;
import dev.bobbin.gateway.auth.tokens.Sessions;
import dev.bobbin.gateway.auth.tokens.Signer;
import dev.bobbin.gateway.auth.tokens.Tickets;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.auth.tokens.UserTokens;
import dev.bobbin.model.AppId;
import dev.bobbin.protocol.CollectorToken;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.AuthCookie;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.wire.Spnego;
import dev.bobbin.wire.TokenBytes;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.ProxyUsers;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.yarn.security.client.TimelineDelegationTokenIdentifier;
import org.jspecify.annotations.Nullable;

/** Says who is behind an HTTP request. */
public final class WebUsers {
  /** Where Hadoop's own HTTP clients put a token. */
  private static final String HADOOP_TOKEN_HEADER = "X-Hadoop-Delegation-Token";

  private static final String IDENTITY = "bobbin.identity";
  private static final String COLLECTOR_TOKEN = "bobbin.collector-token";

  /** YARN's name for a caller that gives none. */
  private static final String ANONYMOUS = "dr.who";

  private final Auth auth;
  private final Tokens tokens;
  private final UserTokens userTokens;
  private final Sessions sessions;
  private final AuthCookie cookie = new AuthCookie();
  private final Optional<Spnego> spnego;

  public WebUsers(Settings settings, Tokens tokens, UserTokens userTokens, Sessions sessions) {
    this.sessions = sessions;
    this.tokens = tokens;
    this.userTokens = userTokens;
    auth = new Auth(settings);
    spnego = Spnego.of(settings, Endpoint.WEB, cookie);
  }

  public static String of(Context context) {
    return identity(context).user();
  }

  public static Identity identity(Context context) {
    return requireNonNull(context.attribute(IDENTITY));
  }

  /** The token of a timeline write. There is none under simple authentication. */
  public static @Nullable CollectorToken collectorToken(Context context) {
    return context.attribute(COLLECTOR_TOKEN);
  }

  /** Answers 401 unless the request has the proof that this door takes. */
  public Identity authenticate(Context context, Endpoints.Door door) throws StandbyException {
    String bearer = HttpServers.bearerToken(context).orElse("");
    Identity who;
    try {
      who =
          switch (door) {
            case USUAL, PAGE -> usual(context);
            case LOG_TICKET -> {
              Optional<Identity> holder =
                  holder(Tickets.Purpose.LOGS, context.pathParam("app"), bearer);
              yield holder.isPresent() ? holder.get() : usual(context);
            }
            case EXEC_TICKET ->
                holder(
                        Tickets.Purpose.EXEC,
                        context.pathParam("container") + " " + context.pathParam("digest"),
                        bearer)
                    .orElseThrow(
                        () ->
                            new UnauthorizedResponse(
                                "Only a manager can start a command in a container. Use `bobbin exec`."));
            case UI_TICKET ->
                holder(
                        Tickets.Purpose.APP_UI,
                        context.pathParam("app"),
                        context.pathParam("ticket"))
                    .orElseThrow(
                        () ->
                            new UnauthorizedResponse(
                                "This address has expired, or is for another application. Open the application's page in Bobbin again."));
            case SIGN_IN_CODE ->
                holder(Tickets.Purpose.SIGN_IN, "", bearer)
                    .orElseThrow(
                        () ->
                            new UnauthorizedResponse(
                                "This sign-in link has expired, has been used, or is for another cluster. Run \"bobbin ui\" for a new one."));
            case COLLECTOR_TOKEN -> auth.isSimple() ? namedWriter(context) : collector(context);
            case WORKER_TOKEN -> {
              verified(
                  tokens.workers(),
                  bearer,
                  context,
                  "This call is for workers, and needs their token.");
              yield Identity.WORKER;
            }
          };
    } catch (SecretManager.InvalidToken e) {
      throw unauthorized(context, String.valueOf(e.getMessage()));
    }
    context.attribute(IDENTITY, who);
    return who;
  }

  private Identity usual(Context context) throws StandbyException, SecretManager.InvalidToken {
    String token = HttpServers.bearerToken(context).orElse(context.header(HADOOP_TOKEN_HEADER));
    if (token != null) {
      return Tickets.looksLikeOne(token)
          ? holder(Tickets.Purpose.SESSION, "", token)
              .orElseThrow(
                  () ->
                      new UnauthorizedResponse(
                          "The session has ended. Run \"bobbin ui\" for a new sign-in link."))
          : onBehalf(context, holderOfToken(context, token));
    }
    Identity who;
    if (spnego.isPresent()) {
      who = Identity.of(spnego.get().authenticate(context), Identity.Proof.KERBEROS, 0);
    } else {
      HttpServers.requireTrustedNetwork(context, auth);
      who = Identity.of(AuthCookie.claimedName(context).orElse(ANONYMOUS), Identity.Proof.NAME, 0);
    }
    // Without a token, nothing else keeps another site's page from acting through a browser.
    if (context.header("Origin") != null) {
      throw new ForbiddenResponse("A request from a web page needs a token.");
    }
    if (context.method().equals(HandlerType.OPTIONS)) {
      cookie.set(context, who.user(), spnego.isPresent());
    }
    return onBehalf(context, who);
  }

  /** Hadoop's {@code doAs} parameter, for the proxy users that the site names. */
  private static Identity onBehalf(Context context, Identity who) {
    String other = new Parameters(context).raw("doAs").orElse("");
    if (other.isEmpty() || other.equals(who.user()) || !who.isFirstHand()) {
      return who;
    }
    try {
      UserGroupInformation proxy =
          UserGroupInformation.createProxyUser(
              other, UserGroupInformation.createRemoteUser(who.user()));
      ProxyUsers.authorize(proxy, context.req().getRemoteAddr());
      return Authorizer.proxied(proxy.getShortUserName(), who.token());
    } catch (AccessControlException | IllegalArgumentException e) {
      throw new ForbiddenResponse(String.valueOf(e.getMessage()));
    }
  }

  private Identity collector(Context context) throws StandbyException {
    String header = context.header(HADOOP_TOKEN_HEADER);
    if (header == null) {
      throw new UnauthorizedResponse(
          "A timeline write needs the application's token in the header %s. A master gets it from allocate."
              .formatted(HADOOP_TOKEN_HEADER));
    }
    TimelineDelegationTokenIdentifier token =
        verified(
            tokens.timeline(),
            header,
            context,
            "That is not a timeline token of this cluster. A master gets its token from allocate.");
    String owner = token.getOwner().toString();
    context.attribute(
        COLLECTOR_TOKEN,
        new CollectorToken(
            owner, token.getSequenceNumber(), token.getIssueDate(), token.getMaxDate()));
    return Identity.forApp(
        owner, Identity.Proof.MASTER, AppId.parse(token.getRenewer().toString()));
  }

  /** A client that holds a user's token sends that, and no name. */
  private Identity namedWriter(Context context)
      throws StandbyException, SecretManager.InvalidToken {
    String header = context.header(HADOOP_TOKEN_HEADER);
    if (header != null) {
      return holderOfToken(context, header);
    }
    HttpServers.requireTrustedNetwork(context, auth);
    return Identity.of(
        AuthCookie.claimedName(context)
            .orElseThrow(
                () ->
                    new ForbiddenResponse("The write names no user. Add the parameter user.name.")),
        Identity.Proof.NAME,
        0);
  }

  private Identity holderOfToken(Context context, String token)
      throws StandbyException, SecretManager.InvalidToken {
    return userTokens.holderOf(
        verified(
            tokens.users(),
            token,
            context,
            "The token is not valid for this cluster. Get one with: eval \"$(bobbin env)\""));
  }

  /** A ticket ends with the token, and with the session, that it was got with. */
  private Optional<Identity> holder(Tickets.Purpose purpose, String scope, String ticket)
      throws StandbyException, SecretManager.InvalidToken {
    Identity holder = tokens.tickets().holderOf(purpose, scope, ticket).orElse(null);
    if (holder == null) {
      return Optional.empty();
    }
    if (holder.token() != 0) {
      userTokens.requireLive(holder.token());
    }
    boolean live =
        holder.session() == 0
            ? purpose != Tickets.Purpose.SESSION
            : sessions.isLive(holder.session());
    return live ? Optional.of(holder) : Optional.empty();
  }

  private static <T extends TokenIdentifier> T verified(
      Signer<T> signer, String token, Context context, String refusal) throws StandbyException {
    try {
      return signer.verify(TokenBytes.token(token.strip()));
    } catch (StandbyException e) {
      throw e;
    } catch (IOException | IllegalArgumentException e) {
      throw unauthorized(context, refusal);
    }
  }

  private static UnauthorizedResponse unauthorized(Context context, String message) {
    context.header("WWW-Authenticate", "Bearer");
    return new UnauthorizedResponse(message);
  }
}
