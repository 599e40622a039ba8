package dev.bobbin.worker.store;

import org.apache.hadoop.yarn.server.api.records.MasterKey;

/** One of the manager's signing keys, with the secret in base64. */
public record StoredKey(int id, String secret) {
  public static StoredKey of(MasterKey key) {
    return new StoredKey(key.getKeyId(), Bytes.encode(key.getBytes()));
  }

  @Override
  public String toString() {
    return "key " + id;
  }
}
