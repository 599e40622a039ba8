package dev.bobbin.gateway.ui;

import com.google.common.base.Suppliers;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.HttpServers;
import io.javalin.http.BadGatewayResponse;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.net.NetUtils;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpUriRequest;
import org.apache.http.client.methods.RequestBuilder;
import org.apache.http.config.ConnectionConfig;
import org.apache.http.config.MessageConstraints;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.conn.socket.PlainConnectionSocketFactory;
import org.apache.http.conn.ssl.SSLConnectionSocketFactory;
import org.apache.http.entity.ByteArrayEntity;
import org.apache.http.impl.NoConnectionReuseStrategy;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;

/** Fetches from masters' web servers. A master names its own address, so the address is checked. */
final class MasterPages {
  private static final int TIMEOUT_MS = 20_000;

  private static final int MAX_CONNECTIONS = 512;

  /** Past this, a slow master's viewers are refused, and leave the rest to other masters'. */
  private static final int MAX_CONNECTIONS_TO_ONE = 16;

  /** A master that sends a byte now and then never meets the time-out. */
  private static final long MAX_MINUTES = 10;

  private static final MessageConstraints HEADERS =
      MessageConstraints.custom().setMaxHeaderCount(100).setMaxLineLength(16 << 10).build();

  /** Takes a master's answer while it is open. */
  interface Reader {
    void read(HttpResponse answer) throws IOException;
  }

  private final InetAddress own;
  private final Supplier<CloseableHttpClient> client = Suppliers.memoize(this::newClient);

  MasterPages(Settings settings) {
    own = Endpoint.WEB.bindAddress(settings).getAddress();
  }

  /**
   * A manager that others can reach does not lend them its own loopback, and none lends link-local
   * addresses.
   */
  static boolean mayFetch(InetAddress target, InetAddress own) {
    return !target.isLinkLocalAddress()
        && !target.isMulticastAddress()
        && (own.isLoopbackAddress() || !(target.isLoopbackAddress() || target.isAnyLocalAddress()));
  }

  void fetch(String host, String url, Context viewer, String user, Reader reader) {
    CompletableFuture<Boolean> ended = new CompletableFuture<>();

    try {
      // A master's filter lets in only the addresses that it knows as the proxy's.
      boolean bind =
          !own.isAnyLocalAddress()
              && (!own.isLoopbackAddress() || NetUtils.isLocalAddress(resolve(host)[0]));
      RequestBuilder request =
          RequestBuilder.create(viewer.method().name())
              .setUri(url)
              .setConfig(
                  RequestConfig.custom()
                      .setLocalAddress(bind ? own : null)
                      .setConnectTimeout(3000)
                      .setConnectionRequestTimeout(3000)
                      .setSocketTimeout(TIMEOUT_MS)
                      .build())
              .addHeader("Cookie", "proxy-user=" + HttpCall.escape(user));
      Stream.of("Accept", "Accept-Language", "Content-Type")
          .filter(name -> viewer.header(name) != null)
          .forEach(name -> request.addHeader(name, viewer.header(name)));
      if (!viewer.method().equals(HandlerType.GET)) {
        request.setEntity(new ByteArrayEntity(viewer.bodyAsBytes()));
      }
      HttpUriRequest call = request.build();
      var unused =
          ended.completeOnTimeout(false, MAX_MINUTES, TimeUnit.MINUTES).thenRun(call::abort);
      try (CloseableHttpResponse answer = client.get().execute(call)) {
        reader.read(answer);
      }
    } catch (IOException | IllegalArgumentException e) {
      if (viewer.res().isCommitted()) {
        HttpServers.breakOff(viewer);
        return;
      }
      viewer.res().resetBuffer();
      throw new BadGatewayResponse(
          "Cannot get the master's page from %s: %s".formatted(host, Causes.describe(e)));
    } finally {
      ended.complete(true);
    }
  }

  private InetAddress[] resolve(String host) throws UnknownHostException {
    InetAddress[] addresses = InetAddress.getAllByName(host);
    if (!Arrays.stream(addresses).allMatch(address -> mayFetch(address, own))) {
      throw new UnknownHostException(
          "the proxy does not fetch from the manager's loopback, nor from link-local addresses");
    }
    return addresses;
  }

  private CloseableHttpClient newClient() {
    PoolingHttpClientConnectionManager connections =
        new PoolingHttpClientConnectionManager(
            RegistryBuilder.<ConnectionSocketFactory>create()
                .register("http", PlainConnectionSocketFactory.getSocketFactory())
                .register("https", SSLConnectionSocketFactory.getSocketFactory())
                .build(),
            this::resolve);
    connections.setMaxTotal(MAX_CONNECTIONS);
    connections.setDefaultMaxPerRoute(MAX_CONNECTIONS_TO_ONE);
    connections.setDefaultConnectionConfig(
        ConnectionConfig.custom().setMessageConstraints(HEADERS).build());
    return HttpClients.custom()
        .setConnectionManager(connections)
        .setConnectionReuseStrategy(NoConnectionReuseStrategy.INSTANCE)
        .disableRedirectHandling()
        .disableCookieManagement()
        .disableAutomaticRetries()
        .build();
  }
}
