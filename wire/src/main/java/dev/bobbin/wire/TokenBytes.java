package dev.bobbin.wire;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.TokenIdentifier;

/**
 * Decodes tokens that callers sent. Hadoop's readers allocate whatever length the bytes claim, so
 * the lengths are checked first.
 */
public final class TokenBytes {
  private static final int TOKEN_FIELDS = 4;
  private static final int HEADER_BYTES = 5;

  private TokenBytes() {}

  /** Reads a token in the form of {@code Token.encodeToUrlString}. */
  public static Token<TokenIdentifier> token(String encoded) throws IOException {
    try {
      byte[] bytes = Base64.getUrlDecoder().decode(encoded);
      skipFields(input(bytes), TOKEN_FIELDS);
      Token<TokenIdentifier> token = new Token<>();
      token.readFields(input(bytes));
      return token;
    } catch (IllegalArgumentException e) {
      throw new IOException("it is not base64", e);
    }
  }

  /** Reads Hadoop's token storage format. */
  public static Credentials credentials(ByteBuffer buffer) throws IOException {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    if (bytes.length > HEADER_BYTES && bytes[HEADER_BYTES - 1] == 0) {
      DataInputStream in = input(bytes);
      in.skipNBytes(HEADER_BYTES);
      skipFields(in, WritableUtils.readVInt(in) * (1L + TOKEN_FIELDS));
      skipFields(in, WritableUtils.readVInt(in) * 2L);
    }
    Credentials credentials = new Credentials();
    try {
      credentials.readTokenStorageStream(input(bytes));
    } catch (RuntimeException e) {
      throw new IOException(e.getMessage(), e);
    }
    return credentials;
  }

  public static byte[] bytes(Credentials credentials) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    credentials.writeTokenStorageToStream(new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  private static void skipFields(DataInputStream in, long count) throws IOException {
    for (long i = 0; i < count; i++) {
      int length = WritableUtils.readVInt(in);
      if (length < 0 || length > in.available()) {
        throw new IOException("a field claims %d bytes, more than there are".formatted(length));
      }
      in.skipNBytes(length);
    }
  }

  private static DataInputStream input(byte[] bytes) {
    return new DataInputStream(new ByteArrayInputStream(bytes));
  }
}
