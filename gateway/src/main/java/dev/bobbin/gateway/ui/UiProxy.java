package dev.bobbin.gateway.ui;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Joiner;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Settings;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.http.Header;
import org.apache.http.HttpResponse;
import org.jspecify.annotations.Nullable;

/**
 * Shows a master's own pages under {@code /proxy/<app>/}. They are a user's code, so they run in a
 * sandbox with an origin of their own, and see no credential of the viewer's. A browser reaches
 * them under {@code /ui/<ticket>/proxy/<app>/}, with a ticket that opens nothing else.
 */
public final class UiProxy implements Consumer<RoutesConfig> {
  private static final String REDIRECT = "/proxy/redirect/";
  private static final int PIECE_BYTES = 64 << 10;
  private static final String SANDBOX =
      "sandbox allow-scripts allow-forms allow-popups allow-popups-to-escape-sandbox allow-modals allow-downloads";

  /** In a sandbox, touching storage or cookies throws, and Spark's scripts do so as they start. */
  private static final String STORAGE =
      """
      <script>for (const name of ['localStorage', 'sessionStorage']) { const kept = new Map();
      Object.defineProperty(window, name, {value: {getItem: k => kept.get(k) ?? null,
      setItem: (k, v) => { kept.set(k, String(v)); }, removeItem: k => { kept.delete(k); }}}); }
      Object.defineProperty(document, 'cookie', {get: () => '', set: () => {}});</script>""";

  private static final Pattern HEAD = Pattern.compile("(?i)<head(\\s[^>]{0,500})?>");

  private final Apps apps;

  private final MasterPages masters;

  public UiProxy(Settings settings, Apps apps) {
    this.apps = apps;

    masters = new MasterPages(settings);
  }

  @Override
  public void accept(RoutesConfig routes) {

    // A master's filter sends callers here who came to it directly.
    for (String path : List.of(REDIRECT + "{app}", REDIRECT + "{app}/*")) {
      routes.get(
          path, context -> forward(context, "", context.path().replaceFirst(REDIRECT, "/proxy/")));
    }
    for (String path : List.of("/proxy/{app}", "/proxy/{app}/*")) {
      for (HandlerType method : List.of(HandlerType.GET, HandlerType.POST, HandlerType.PUT)) {
        routes.addHttpHandler(method, path, context -> forward(context, "", context.path()));
        routes.addHttpHandler(method, "/ui/{ticket}" + path, this::withTicket);
      }
      routes.options(
          "/ui/{ticket}" + path,
          context ->
              context
                  .header("Access-Control-Allow-Origin", "*")
                  .header("Access-Control-Allow-Methods", "GET, POST, PUT")
                  .header("Access-Control-Allow-Headers", "*"));
    }
  }

  private void withTicket(Context context) throws YarnException, IOException {
    // To its own sandbox the page is another origin. The ticket, not the origin, is what admits it.
    context.header("Access-Control-Allow-Origin", "*");
    forward(context, "/ui/" + context.pathParam("ticket"), context.path());
  }

  private void forward(Context context, String prefix, String path)
      throws YarnException, IOException {
    String user = WebUsers.of(context);
    AppView app = apps.find(Parameters.app(context));
    Optional<URI> pages = Apps.masterPages(app).or(() -> Apps.historyPages(app));
    String base = "/proxy/" + app.id();
    if (pages.isEmpty() || !path.startsWith(prefix + base)) {
      context.redirect("/apps/" + app.id());
      return;
    }
    URI target = pages.get();
    String url = within(target, path.substring((prefix + base).length()), context.queryString());
    if (app.outcome() != null) {
      // The address that the viewer comes from may hold a ticket.
      context.header("Referrer-Policy", "no-referrer").redirect(url);
    } else {
      masters.fetch(
          target.getHost(),
          url,
          context,
          user,
          answer -> relay(answer, context, target, base, prefix));
    }
  }

  /** A request's path and query go after the tracking URL's own. */
  static String within(URI target, String rest, @Nullable String query) {
    String own = target.getRawPath();
    String path = rest.length() > 1 ? own.replaceFirst("/$", "") + rest : own.isEmpty() ? "/" : own;
    String queries = Joiner.on('&').skipNulls().join(target.getRawQuery(), query);
    return target.getScheme()
        + "://"
        + target.getRawAuthority()
        + path
        + (queries.isEmpty() ? "" : "?" + queries)
        + (target.getRawFragment() == null ? "" : "#" + target.getRawFragment());
  }

  private static void relay(
      HttpResponse answer, Context context, URI target, String base, String prefix)
      throws IOException {
    if (header(answer, "Location").filter(location -> location.contains(REDIRECT)).isPresent()) {
      throw new IOException(
          "its filter does not know this manager's address as a proxy's. Check the managers' addresses, and yarn.web-proxy.address, in the job's configuration");
    }
    context
        .status(answer.getStatusLine().getStatusCode())
        .header("Content-Security-Policy", SANDBOX)
        .header("Referrer-Policy", "no-referrer")
        .header("Cache-Control", "private, no-cache");
    // No other header passes: a master must not set cookies, or clear storage, for Bobbin's
    // origin.
    header(answer, "Location")
        .ifPresent(
            location -> context.header("Location", relocated(location, target, base, prefix)));
    header(answer, "Content-Disposition")
        .ifPresent(value -> context.header("Content-Disposition", value));
    String type = header(answer, "Content-Type").orElse("application/octet-stream");
    context.contentType(type);
    InputStream body =
        answer.getEntity() == null
            ? InputStream.nullInputStream()
            : answer.getEntity().getContent();
    if (type.startsWith("text/html") && !prefix.isEmpty()) {
      relayPage(body, context.outputStream(), base, prefix);
    } else {
      body.transferTo(context.outputStream());
    }
  }

  /** Puts the prefix before each of the page's links, a piece at a time. */
  static void relayPage(InputStream page, OutputStream out, String base, String prefix)
      throws IOException {
    String text =
        HEAD.matcher(piece(page))
            .replaceFirst(head -> Matcher.quoteReplacement(head.group() + STORAGE));
    for (String next = piece(page); !next.isEmpty(); next = piece(page)) {
      // The end is held back, since it may be the start of a link.
      int last = text.lastIndexOf(base);
      int safe = Math.max(last < 0 ? 0 : last + base.length(), text.length() - base.length());
      out.write(text.substring(0, safe).replace(base, prefix + base).getBytes(ISO_8859_1));
      text = text.substring(safe) + next;
    }
    out.write(text.replace(base, prefix + base).getBytes(ISO_8859_1));
  }

  private static String piece(InputStream page) throws IOException {
    return new String(page.readNBytes(PIECE_BYTES), ISO_8859_1);
  }

  /**
   * A master redirects to its own address, or to the proxy's. Either must stay behind the proxy.
   */
  static String relocated(String location, URI target, String base, String prefix) {
    int proxied = location.indexOf(base);
    if (proxied >= 0) {
      return prefix + location.substring(proxied);
    }
    String path =
        location.replaceFirst(
            "(?i)^https?://" + Pattern.quote(target.getRawAuthority()) + "(?=/|$)", "");
    if (!path.isEmpty() && (!path.startsWith("/") || path.startsWith("//"))) {
      return location;
    }
    return prefix
        + base
        + path.replaceFirst(
            "^" + Pattern.quote(target.getRawPath().replaceFirst("/$", "")) + "(?=[/?#]|$)", "");
  }

  private static Optional<String> header(HttpResponse answer, String name) {
    return Optional.ofNullable(answer.getFirstHeader(name)).map(Header::getValue);
  }
}
