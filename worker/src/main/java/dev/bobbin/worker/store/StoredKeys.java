package dev.bobbin.worker.store;

import java.util.List;

/** What the worker needs to check tokens. Each list has the newest key last. */
public record StoredKeys(
    long rmIdentifier, List<StoredKey> containerKeys, List<StoredKey> nodeKeys) {
  public StoredKeys {
    containerKeys = List.copyOf(containerKeys);
    nodeKeys = List.copyOf(nodeKeys);
  }
}
