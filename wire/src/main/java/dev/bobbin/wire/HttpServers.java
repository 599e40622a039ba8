package dev.bobbin.wire;

import com.google.common.net.InetAddresses;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import io.javalin.Javalin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.UnauthorizedResponse;
import io.javalin.router.HandlerWrapper;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.Consumer;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** Starts HTTP servers. Errors are plain text, and no reply can be taken for a page. */
public final class HttpServers {
  private static final int MAX_THREADS = 64;

  private HttpServers() {}

  public static Javalin start(Settings settings, Endpoint endpoint, Consumer<RoutesConfig> routes) {
    return start(settings, endpoint, route -> route.handler, routes);
  }

  /** Every route's handler goes through {@code guard}. */
  public static Javalin start(
      Settings settings, Endpoint endpoint, HandlerWrapper guard, Consumer<RoutesConfig> routes) {
    InetSocketAddress address = endpoint.bindAddress(settings);
    Tls.requireUnlessLocal(settings, endpoint);
    Javalin server =
        Javalin.create(
            config -> {
              config.router.handlerWrapper(guard);
              if (settings.isEncrypted()) {
                config.jetty.addConnector(new TlsConnector(Tls.forServer(settings), address));
              }
              config.startup.showJavalinBanner = false;
              config.startup.showOldJavalinVersionWarning = false;
              config.startup.startupWatcherEnabled = false;
              config.jetty.threadPool = new QueuedThreadPool(MAX_THREADS, 2);
              config.routes.before(context -> context.header("X-Content-Type-Options", "nosniff"));
              config.routes.exception(
                  HttpResponseException.class,
                  (e, context) ->
                      context
                          .status(e.getStatus())
                          .contentType("text/plain; charset=utf-8")
                          .result(e.getMessage() + "\n"));
              routes.accept(config.routes);
            });
    try {
      return server.start(address.getAddress().getHostAddress(), address.getPort());
    } catch (RuntimeException e) {
      throw RpcServers.cannotListen(endpoint, address, e);
    }
  }

  /** The token in the request's {@code Authorization: Bearer} header. */
  public static Optional<String> bearerToken(Context context) {
    String scheme = "Bearer ";
    return Optional.ofNullable(context.header("Authorization"))
        .filter(header -> header.regionMatches(true, 0, scheme, 0, scheme.length()))
        .map(header -> header.substring(scheme.length()).strip());
  }

  /** Answers 401 unless {@code auth} lets this caller in without a token. */
  public static void requireTrustedNetwork(Context context, Auth auth) {
    InetAddress caller =
        InetAddresses.forString(context.req().getRemoteAddr().replaceAll("[\\[\\]]", ""));
    auth.refusalWithoutToken(caller)
        .ifPresent(
            refusal -> {
              context.header("WWW-Authenticate", "Bearer");
              throw new UnauthorizedResponse(
                  refusal + "\nThen send the header \"Authorization: Bearer $BOBBIN_TOKEN\".");
            });
  }
}
