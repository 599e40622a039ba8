package dev.bobbin.worker.web;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.AuthCookie;
import dev.bobbin.wire.Exec;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.wire.Spnego;
import dev.bobbin.wire.Transport;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import io.javalin.http.ServiceUnavailableResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;

/** Decides who may read what, by asking a manager. */
final class WebAccess {
  private static final int PROBE_TIMEOUT_MS = 1000;
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String USER = "bobbin.user";

  /** A question for the manager, and the token to ask it with. */
  private record Permit(String token, String target) {}

  private final Auth auth;
  private final List<String> managers;
  private final Transport transport;
  private final Supplier<String> workersToken;
  private final AuthCookie cookie = new AuthCookie();
  private final Optional<Spnego> spnego;
  private final Cache<Permit, Boolean> recent =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(10)).maximumSize(1000).build();

  WebAccess(Settings settings, Supplier<String> workersToken) {
    this.workersToken = workersToken;
    auth = new Auth(settings);
    managers = Managers.addresses(settings, Endpoint.WEB);
    transport = Transport.of(settings);
    spnego = Spnego.of(settings, Endpoint.WORKER_WEB, cookie);
  }

  /**
   * A token is enough here, for only a manager can judge it. Call it once: a Kerberos ticket is not
   * taken twice.
   */
  void authenticate(Context context) {
    if (HttpServers.bearerToken(context).isPresent()) {
      return;
    }
    if (spnego.isEmpty()) {
      HttpServers.requireTrustedNetwork(context, auth);
      return;
    }
    String user = spnego.get().authenticate(context);
    context.attribute(USER, user);
    if (context.method().equals(HandlerType.OPTIONS)) {
      cookie.set(context, user, true);
    }
  }

  boolean isBrowserWithoutToken(Context context) {
    return !auth.isSimple()
        && context.header("Authorization") == null
        && requireNonNullElse(context.header("Accept"), "").contains("text/html");
  }

  /** The URL of a manager that serves, or else of the last. */
  String liveManager() {
    for (String manager : managers.subList(0, managers.size() - 1)) {
      try {
        if (HttpCall.of("GET", "/readyz", null)
            .over(transport)
            .open(manager, PROBE_TIMEOUT_MS)
            .whole()
            .isOk()) {
          return transport.url(manager);
        }
      } catch (IOException down) {
        // Try the next.
      }
    }
    return transport.url(managers.get(managers.size() - 1));
  }

  /** For a caller who has passed {@link #authenticate}. */
  void require(Context context, ApplicationId app) {
    String user = context.attribute(USER);
    Permit permit =
        user != null
            ? new Permit(
                workersToken.get(),
                "/api/v1/apps/%s/viewers/%s".formatted(app, HttpCall.escape(user)))
            : HttpServers.bearerToken(context)
                .map(token -> new Permit(token, "/api/v1/apps/%s/logs".formatted(app)))
                .orElse(null);
    if (permit == null) {
      HttpServers.requireTrustedNetwork(context, auth);
    } else if (recent.getIfPresent(permit) == null) {
      JsonNode answer = ask(permit);
      if (user != null && !answer.path("allowed").asBoolean()) {
        throw new ForbiddenResponse("User %s may not view %s.".formatted(user, app));
      }
      recent.put(permit, true);
    }
  }

  /**
   * For what any user of the cluster may see. A ticket or a trusted network has proved enough
   * already.
   */
  void requireUser(Context context) {
    Permit permit =
        HttpServers.bearerToken(context)
            .map(token -> new Permit(token, "/ws/v1/cluster/userinfo"))
            .orElse(null);
    if (permit != null && recent.getIfPresent(permit) == null) {
      ask(permit);
      recent.put(permit, true);
    }
  }

  /** No user's own proof will do, since a manager must have audited the command. */
  void requireExecTicket(Context context, ContainerId container) {
    ask(
        new Permit(
            HttpServers.bearerToken(context)
                .orElseThrow(() -> new ForbiddenResponse("Use `bobbin exec`.")),
            "/api/v1/apps/%s/containers/%s/permits/%s"
                .formatted(
                    container.getApplicationAttemptId().getApplicationId(),
                    container,
                    Exec.digest(context.body()))));
  }

  private JsonNode ask(Permit permit) {
    try {
      HttpCall.Answer answer =
          HttpCall.of("GET", permit.target(), permit.token()).over(transport).sendToAny(managers);
      if (!answer.isOk()) {
        throw new HttpResponseException(answer.status, answer.text());
      }
      return JSON.readTree(answer.body);
    } catch (IOException e) {
      throw new ServiceUnavailableResponse(
          "Cannot ask the manager at %s whether you may read this: %s"
              .formatted(String.join(", ", managers), Causes.describe(e)));
    }
  }
}
