package dev.bobbin.model;

import java.util.Base64;

/** Bytes that hold credentials. They are stored, but never printed. */
public record Secret(String base64) {
  public static Secret of(byte[] bytes) {
    return new Secret(Base64.getEncoder().encodeToString(bytes));
  }

  public byte[] bytes() {
    return Base64.getDecoder().decode(base64);
  }

  @Override
  public String toString() {
    return "(secret)";
  }
}
