package dev.bobbin.harness;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.kerby.kerberos.kerb.client.KrbClient;

/** A Kerberos realm on loopback, in this JVM. */
public final class Kdc implements AutoCloseable {
  public static final String REALM = "EXAMPLE.COM";

  private static final String CONF_PROPERTY = "java.security.krb5.conf";

  private final Path directory;
  private final MiniKdc server;
  private final File conf;

  public Kdc(Path directory) throws Exception {
    this.directory = Files.createDirectories(directory);
    server = new MiniKdc(MiniKdc.createConf(), directory.toFile());
    server.start();
    conf = server.getKrb5conf();
    // Later tests in this JVM must not find the realm.
    System.clearProperty(CONF_PROPERTY);
  }

  /** The option with which another JVM finds the realm. */
  public String javaOption() {
    return "-D" + CONF_PROPERTY + "=" + conf;
  }

  /** Creates the principals, and gives a keytab that has them all. */
  public String keytab(String... principals) throws Exception {
    Path file = directory.resolve(principals[0].replace('/', '-') + ".keytab");
    server.createPrincipal(file.toFile(), principals);
    return file.toString();
  }

  /** Creates a user, does what kinit does, and gives the value for KRB5CCNAME. */
  public String ticket(String user) throws Exception {
    server.createPrincipal(user, user);
    KrbClient client = new KrbClient(conf.getParentFile());
    client.setKdcHost(server.getHost());
    client.setKdcTcpPort(server.getPort());
    client.setAllowUdp(false);
    client.init();
    Path cache = directory.resolve(user + ".ticket");
    client.storeTicket(client.requestTgt(user + "@" + REALM, user), cache.toFile());
    return cache.toString();
  }

  @Override
  public void close() {
    server.stop();
  }
}
