package dev.bobbin.gateway.pages;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Resources;
import dev.bobbin.gateway.tokens.Tickets;
import dev.bobbin.gateway.web.WebUsers;
import dev.bobbin.wire.HttpServers;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.net.URL;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Serves the pages, and signs their users in. The page itself is the same for everyone and holds no
 * data. Its script keeps the session and sends it as a header: a cookie would also go to every
 * other port of the host, where users' containers listen.
 */
public final class Pages implements Consumer<RoutesConfig> {
  private static final List<String> PATHS =
      List.of(
          "/",
          "/cluster",
          "/apps",
          "/apps/{app}",
          "/apps/{app}/logs",
          "/cluster/app/{app}",
          "/queues",
          "/nodes");
  private static final Pattern CHECKS_ITSELF =
      Pattern.compile(
          "/(|cluster|apps(/[^/]+(/logs)?)?|cluster/app/[^/]+|queues|nodes|sign-in|api/v1/session|(assets|proxy|ui)/.*)");
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
  private static final Map<String, String> TYPES =
      Map.of(
          "js",
          "text/javascript; charset=utf-8",
          "css",
          "text/css; charset=utf-8",
          "svg",
          "image/svg+xml");

  /** Set by the script. It grants nothing, and only spares a signed-in browser a status of 401. */
  private static final String SIGNED_IN_COOKIE = "bobbin-signed-in";

  private final WebUsers users;
  private final Tickets tickets;

  public Pages(WebUsers users, Tickets tickets) {
    this.users = users;
    this.tickets = tickets;
  }

  /** Whether the request is for a route that does its own authentication, or needs none. */
  public static boolean checksItself(Context context) {
    return CHECKS_ITSELF.matcher(context.path()).matches();
  }

  @Override
  public void accept(RoutesConfig routes) {
    PATHS.forEach(path -> routes.get(path, this::page));
    routes.get("/sign-in", Pages::shell);
    routes.get("/assets/{name}", Pages::asset);
    routes.post(
        "/api/v1/sign-in-codes",
        context -> {
          if (HttpServers.bearerToken(context).filter(Tickets::looksLikeOne).isPresent()) {
            throw new ForbiddenResponse("A session cannot prolong itself. Run \"bobbin ui\".");
          }
          context.json(
              Map.of("code", tickets.issue(Tickets.Purpose.SIGN_IN, "", WebUsers.of(context))));
        });
    routes.post(
        "/api/v1/session",
        context -> {
          String user =
              HttpServers.bearerToken(context)
                  .flatMap(code -> tickets.userOf(Tickets.Purpose.SIGN_IN, "", code))
                  .orElseThrow(
                      () ->
                          new UnauthorizedResponse(
                              "This sign-in link has expired, or is for another cluster. Run \"bobbin ui\" for a new one."));
          context.json(
              Map.of("session", tickets.issue(Tickets.Purpose.SESSION, "", user), "user", user));
        });
  }

  static boolean isBrowser(Context context) {
    return String.valueOf(context.header("Accept")).contains("text/html")
        && context.header("Authorization") == null;
  }

  void page(Context context) throws IOException {
    try {
      users.authenticate(context);
    } catch (UnauthorizedResponse stranger) {
      if (!isBrowser(context)) {
        throw stranger;
      }
      context.status(
          context.cookie(SIGNED_IN_COOKIE) == null ? HttpStatus.UNAUTHORIZED : HttpStatus.OK);
    }
    shell(context);
  }

  private static void shell(Context context) throws IOException {
    context
        .header("Content-Security-Policy", POLICY)
        .header("Referrer-Policy", "no-referrer")
        .header("Cross-Origin-Opener-Policy", "same-origin")
        .contentType("text/html; charset=utf-8")
        .result(Resources.toByteArray(Resources.getResource("pages/index.html")));
  }

  private static void asset(Context context) throws IOException {
    String name = context.pathParam("name");
    URL file =
        name.matches("[a-z-]+\\.(js|css|svg)") ? Pages.class.getResource("/pages/" + name) : null;
    if (file == null) {
      throw new NotFoundResponse("There is no such file.");
    }
    context
        .header("Cache-Control", "no-cache")
        .contentType(requireNonNull(TYPES.get(name.replaceFirst(".*\\.", ""))))
        .result(Resources.toByteArray(file));
  }
}
