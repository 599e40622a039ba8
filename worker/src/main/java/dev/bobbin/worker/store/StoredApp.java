package dev.bobbin.worker.store;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;

/**
 * An application that has had a container here, and that the manager has not yet ended.
 *
 * @param serviceData what it gave each auxiliary service, in base64
 * @param nodeKeys by attempt number, the key of the NM token that the attempt last used
 * @param tokens the delegation tokens of its latest container that had any, in base64, with which
 *     its logs are uploaded
 */
public record StoredApp(
    String id,
    String user,
    Map<String, String> serviceData,
    Map<Integer, StoredKey> nodeKeys,
    @Nullable String tokens) {
  public StoredApp {
    Stream.of(id, user).forEach(Objects::requireNonNull);
    serviceData = Map.copyOf(serviceData);
    nodeKeys = Map.copyOf(nodeKeys);
  }

  public ApplicationId applicationId() {
    return ApplicationId.fromString(id);
  }

  public StoredApp with(
      Map<String, String> moreData, int attempt, StoredKey nodeKey, @Nullable String newTokens) {
    Map<String, String> data = new HashMap<>(serviceData);
    data.putAll(moreData);
    Map<Integer, StoredKey> keys = new HashMap<>(nodeKeys);
    keys.put(attempt, nodeKey);
    return new StoredApp(id, user, data, keys, newTokens == null ? tokens : newTokens);
  }

  @Override
  public String toString() {
    return id;
  }
}
