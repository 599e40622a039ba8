package dev.bobbin.cluster;

import akka.remote.artery.tcp.SSLEngineProvider;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;

/** TLS for Akka's port, with both sides showing the {@link ClusterCertificate}. */
record MutualTls(SSLContext context) implements SSLEngineProvider {
  @Override
  public SSLEngine createServerSSLEngine(String host, int port) {
    SSLEngine engine = engine(host, port, false);
    engine.setNeedClientAuth(true);
    return engine;
  }

  @Override
  public SSLEngine createClientSSLEngine(String host, int port) {
    return engine(host, port, true);
  }

  @Override
  public scala.Option<Throwable> verifyClientSession(String host, SSLSession session) {
    return scala.Option.empty();
  }

  @Override
  public scala.Option<Throwable> verifyServerSession(String host, SSLSession session) {
    return scala.Option.empty();
  }

  private SSLEngine engine(String host, int port, boolean client) {
    SSLEngine engine = context.createSSLEngine(host, port);
    engine.setUseClientMode(client);
    engine.setEnabledProtocols(new String[] {"TLSv1.3"});
    return engine;
  }
}
