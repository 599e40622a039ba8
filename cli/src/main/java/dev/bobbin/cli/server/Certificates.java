package dev.bobbin.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.InetAddresses;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.KeyMaterial;
import dev.bobbin.wire.Tls;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The certificates of a cluster's HTTP ports: one for its managers and one for its workers. The
 * authority's key is never stored, so nobody can sign a third.
 */
final class Certificates {
  private static final String PEM_FILE = "ca.pem";
  private static final Duration VALIDITY = Duration.ofDays(3650);
  private static final Pattern HOST = Pattern.compile("(\\*\\.)?[\\w.-]{1,253}");

  private final KeyPair authority = KeyMaterial.newKeys();
  private final X500Name name = new X500Name("CN=Bobbin cluster " + UUID.randomUUID());

  private Certificates() throws GeneralSecurityException {}

  /** Gives each directory its role's key store, and the trust store. */
  static void create(
      Path managers, Collection<String> managerHosts, Path workers, Collection<String> workerHosts)
      throws IOException {
    try {
      Certificates maker = new Certificates();
      Certificate root =
          maker.sign(
              maker
                  .builder(maker.name, maker.authority)
                  .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                  .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)));
      maker.issue(managers, "CN=Bobbin managers", managerHosts, root);
      maker.issue(workers, Tls.WORKERS, workerHosts, root);
    } catch (GeneralSecurityException | OperatorCreationException e) {
      throw new IOException(e);
    }
  }

  static void requireHosts(Collection<String> hosts) {
    for (String host : hosts) {
      if (!HOST.matcher(host).matches() && !InetAddresses.isUriInetAddress(host)) {
        throw new SetupException(
            "\"%s\" is not a host, nor a pattern such as *.example.com.".formatted(host));
      }
    }
  }

  /** As a store for Java's clients, and as PEM for curl and browsers. */
  static void writeTrust(Path directory, List<Certificate> trusted) throws IOException {
    try {
      StringBuilder pem = new StringBuilder();
      for (Certificate certificate : trusted) {
        pem.append(KeyMaterial.pem("CERTIFICATE", certificate.getEncoded()));
      }
      // A store holds the time of its writing, so only the PEM tells whether anything has changed.
      Path text = directory.resolve(PEM_FILE);
      if (!Files.exists(directory.resolve(Tls.TRUST_STORE))
          || !Files.exists(text)
          || !Files.readString(text).contentEquals(pem)) {
        write(directory.resolve(Tls.TRUST_STORE), Tls.storeOf(trusted));
        PrivateFiles.write(text, pem.toString().getBytes(UTF_8));
      }
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  private void issue(Path directory, String subject, Collection<String> hosts, Certificate root)
      throws GeneralSecurityException, IOException, OperatorCreationException {
    KeyPair keys = KeyMaterial.newKeys();
    X509v3CertificateBuilder builder =
        builder(new X500Name(subject), keys)
            .addExtension(
                Extension.extendedKeyUsage,
                false,
                new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth));
    if (!hosts.isEmpty()) {
      builder.addExtension(
          Extension.subjectAlternativeName,
          false,
          new GeneralNames(
              hosts.stream()
                  .distinct()
                  .map(
                      host ->
                          InetAddresses.isUriInetAddress(host)
                              ? new GeneralName(
                                  GeneralName.iPAddress,
                                  InetAddresses.forUriString(host).getHostAddress())
                              : new GeneralName(GeneralName.dNSName, host))
                  .toArray(GeneralName[]::new)));
    }
    KeyStore store = Tls.storeOf(List.of());
    store.setKeyEntry(
        "server", keys.getPrivate(), new char[0], new Certificate[] {sign(builder), root});
    write(directory.resolve(Tls.KEY_STORE), store);
    writeTrust(directory, List.of(root));
  }

  private X509v3CertificateBuilder builder(X500Name subject, KeyPair keys)
      throws GeneralSecurityException, IOException {
    Instant now = Instant.now();
    JcaX509ExtensionUtils identifiers = new JcaX509ExtensionUtils();
    return new JcaX509v3CertificateBuilder(
            name,
            new BigInteger(100, new SecureRandom()),
            Date.from(now.minus(Duration.ofDays(1))),
            Date.from(now.plus(VALIDITY)),
            subject,
            keys.getPublic())
        .addExtension(
            Extension.subjectKeyIdentifier,
            false,
            identifiers.createSubjectKeyIdentifier(keys.getPublic()))
        .addExtension(
            Extension.authorityKeyIdentifier,
            false,
            identifiers.createAuthorityKeyIdentifier(authority.getPublic()));
  }

  private Certificate sign(X509v3CertificateBuilder builder)
      throws GeneralSecurityException, OperatorCreationException {
    return new JcaX509CertificateConverter()
        .getCertificate(
            builder.build(
                new JcaContentSignerBuilder("SHA256withECDSA").build(authority.getPrivate())));
  }

  private static void write(Path file, KeyStore store)
      throws GeneralSecurityException, IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    store.store(bytes, new char[0]);
    PrivateFiles.write(file, bytes.toByteArray());
  }
}
