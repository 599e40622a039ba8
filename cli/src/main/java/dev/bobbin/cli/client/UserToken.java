package dev.bobbin.cli.client;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;

/** The token with which a user calls the manager. */
public final class UserToken {
  private UserToken() {}

  public static Token<?> read(Path file) {
    return find(file)
        .orElseThrow(() -> new SetupException("%s holds no token for a manager.".formatted(file)));
  }

  public static boolean isTokenFile(Path file) {
    try {
      return find(file).isPresent();
    } catch (SetupException somethingElse) {
      return false;
    }
  }

  static Optional<Token<?>> find(Path file) {
    try {
      for (Token<?> token :
          Credentials.readTokenStorageFile(file.toFile(), new Configuration(false))
              .getAllTokens()) {
        if (token.getKind().equals(RMDelegationTokenIdentifier.KIND_NAME)) {
          return Optional.of(token);
        }
      }
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      throw new SetupException(
          "Cannot read the token file %s: %s".formatted(file, Causes.describe(e)), e);
    }
  }

  public static String owner(Token<?> token) throws IOException {
    return ((RMDelegationTokenIdentifier) token.decodeIdentifier()).getOwner().toString();
  }
}
