package dev.bobbin.worker.image;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.settings.WorkerKeys;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** Reads a user's logins to registries. */
record Logins(Configuration conf, List<String> schemes) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int MAX_BYTES = 1 << 20;

  /** As JSON for skopeo, or empty. It leaves out credential helpers, which would run as root. */
  String read(String where, Map<String, Path> resources, UserGroupInformation user)
      throws IOException, InterruptedException {
    if (where.isEmpty()) {
      return "";
    }
    JsonNode config;
    try {
      config = JSON.readTree(bytes(where, resources, user));
    } catch (JsonProcessingException e) {
      // The parser would quote the secret.
      throw new IOException("The registry login %s is not JSON.".formatted(where));
    }
    ObjectNode kept = JSON.createObjectNode();
    ObjectNode auths = kept.putObject("auths");
    config.path("auths").properties().stream()
        .filter(entry -> entry.getValue().path("auth").isTextual())
        .forEach(
            entry ->
                auths
                    .putObject(entry.getKey())
                    .put("auth", entry.getValue().path("auth").asText()));
    if (auths.isEmpty()) {
      throw new IOException(
          "The registry login %s has no \"auth\" under \"auths\". Credential helpers are not run."
              .formatted(where));
    }
    return kept.toString();
  }

  private byte[] bytes(String where, Map<String, Path> resources, UserGroupInformation user)
      throws IOException, InterruptedException {
    Path resource = resources.get(where);
    if (resource != null) {
      try (InputStream in = Channels.newInputStream(Puller.open(resource))) {
        return in.readNBytes(MAX_BYTES);
      }
    }
    org.apache.hadoop.fs.Path path = new org.apache.hadoop.fs.Path(where);
    String scheme = requireNonNullElse(path.toUri().getScheme(), "file");
    if (scheme.matches("file|viewfs") || !schemes.contains(scheme)) {
      throw new IOException(
          "The registry login %s must be one of the container's files, or a URL with a scheme in %s."
              .formatted(where, WorkerKeys.RESOURCE_SCHEMES));
    }
    return user.doAs(
        (PrivilegedExceptionAction<byte[]>)
            () -> {
              try (FileSystem files = FileSystem.newInstance(path.toUri(), conf);
                  InputStream in = files.open(path)) {
                return in.readNBytes(MAX_BYTES);
              }
            });
  }
}
