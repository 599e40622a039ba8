package dev.bobbin.worker.logs;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.HttpServers;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.ServiceUnavailableResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/** Decides who may read an application's logs. Only the manager can judge a user's token. */
final class LogAccess {

  private static final int PROBE_TIMEOUT_MS = 1000;

  private record Permit(String token, ApplicationId app) {}

  private final Auth auth;
  private final List<String> managers;
  private final Cache<Permit, Boolean> recent =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(10)).maximumSize(1000).build();

  LogAccess(Settings settings) {
    auth = new Auth(settings);
    managers = Managers.addresses(settings, Endpoint.WEB);
  }

  void requireTokenOrTrust(Context context) {
    if (HttpServers.bearerToken(context).isEmpty()) {
      HttpServers.requireTrustedNetwork(context, auth);
    }
  }

  boolean isBrowserWithoutToken(Context context) {
    return !auth.isSimple()
        && context.header("Authorization") == null
        && requireNonNullElse(context.header("Accept"), "").contains("text/html");
  }

  /** The HTTP address of a manager that serves, or else of the last. */
  String liveManager() {
    for (String manager : managers.subList(0, managers.size() - 1)) {
      try {
        if (HttpCall.of("GET", "/readyz", null).open(manager, PROBE_TIMEOUT_MS).whole().isOk()) {
          return manager;
        }
      } catch (IOException down) {
        // Try the next.
      }
    }
    return managers.get(managers.size() - 1);
  }

  void require(Context context, ApplicationId app) {
    requireTokenOrTrust(context);
    Permit permit =
        HttpServers.bearerToken(context).map(token -> new Permit(token, app)).orElse(null);
    if (permit != null && recent.getIfPresent(permit) == null) {
      ask(permit);
      recent.put(permit, true);
    }
  }

  private void ask(Permit permit) {
    try {
      HttpCall.Answer answer =
          HttpCall.of("GET", "/api/v1/apps/%s/logs".formatted(permit.app()), permit.token())
              .sendToAny(managers);
      if (!answer.isOk()) {
        throw new HttpResponseException(answer.status, answer.text());
      }
    } catch (IOException e) {
      throw new ServiceUnavailableResponse(
          "Cannot ask the manager at %s whether you may read these logs: %s"
              .formatted(String.join(", ", managers), Causes.describe(e)));
    }
  }
}
