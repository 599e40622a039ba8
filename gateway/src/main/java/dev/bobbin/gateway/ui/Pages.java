package dev.bobbin.gateway.ui;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Resources;
import dev.bobbin.gateway.auth.rights.Endpoints;
import dev.bobbin.gateway.http.WebUsers;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.net.URL;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Serves the pages. The page itself is the same for everyone and holds no data. Its script keeps
 * the session and sends it as a header: a cookie would also go to every other port of the host,
 * where users' containers listen.
 */
public record Pages(WebUsers users) implements Consumer<RoutesConfig> {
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

  /**
   * A browser's navigation carries no session. The page's script has it, and goes on from there.
   */
  public static boolean wantsTheEmptyPage(Context context) {
    return isBrowser(context);
  }

  @Override
  public void accept(RoutesConfig routes) {
    PATHS.forEach(path -> routes.get(path, Pages::shell));
    routes.get("/sign-in", Pages::shell);
    routes.get("/assets/{name}", Pages::asset);
  }

  private static boolean isBrowser(Context context) {
    return String.valueOf(context.header("Accept")).contains("text/html")
        && context.header("Authorization") == null;
  }

  /** The page, with a status that says whether its reader has yet to sign in. */
  public void signInOrShow(Context context) throws IOException {
    try {
      users.authenticate(context, Endpoints.Door.PAGE);
    } catch (UnauthorizedResponse stranger) {
      // A master's filter asks for its bare base, without any proof, to see whether this manager is
      // up.
      boolean probe = context.path().matches("/proxy/[^/]+");
      context.status(
          context.cookie(SIGNED_IN_COOKIE) == null && !probe
              ? HttpStatus.UNAUTHORIZED
              : HttpStatus.OK);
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
