package dev.bobbin.cluster;

import com.google.common.util.concurrent.RateLimiter;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.X509TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Trusts one certificate, and says when it meets another: Akka would report only a timeout. */
final class SameCertificate implements X509TrustManager {
  private static final Logger LOG = LoggerFactory.getLogger(SameCertificate.class);

  private final Certificate own;
  private final Path file;
  private final RateLimiter oncePerMinute = RateLimiter.create(1.0 / 60);

  SameCertificate(Certificate own, Path file) {
    this.own = own;
    this.file = file;
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    checkServerTrusted(chain, authType);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    if (!own.equals(chain[0])) {
      if (oncePerMinute.tryAcquire()) {
        LOG.warn(
            "A peer shows another certificate than the one in {}. All managers need the same file.",
            file);
      }
      throw new CertificateException("It is not the managers' certificate.");
    }
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }
}
