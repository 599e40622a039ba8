package dev.bobbin.worker.container;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;

/** Reads container tokens. */
public final class ContainerTokens {
  private ContainerTokens() {}

  /** What the token grants. This does not check its signature. */
  public static ContainerTokenIdentifier parse(byte[] identifier) throws IOException {
    ContainerTokenIdentifier grant = new ContainerTokenIdentifier();
    grant.readFields(new DataInputStream(new ByteArrayInputStream(identifier)));
    return grant;
  }
}
