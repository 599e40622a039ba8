package dev.bobbin.worker.store;

import java.nio.ByteBuffer;
import java.util.Base64;

/** Binary values, as the stored files hold them. */
public final class Bytes {
  private Bytes() {}

  /** The buffer's remaining bytes. Its position stays where it is. */
  public static byte[] of(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  public static String encode(ByteBuffer buffer) {
    return encode(of(buffer));
  }

  public static String encode(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  public static byte[] decode(String text) {
    return Base64.getDecoder().decode(text);
  }
}
