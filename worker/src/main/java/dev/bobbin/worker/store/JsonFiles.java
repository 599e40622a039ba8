package dev.bobbin.worker.store;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records as JSON files, each with the number of its format. */
public final class JsonFiles {
  private static final Logger LOG = LoggerFactory.getLogger(JsonFiles.class);
  private static final int FORMAT = 1;
  private static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private JsonFiles() {}

  public static void write(Path file, Record value) throws IOException {
    ObjectNode tree = JSON.valueToTree(value);
    try {
      PrivateFiles.write(file, JSON.writeValueAsBytes(tree.put("format", FORMAT)));
    } catch (IOException e) {
      throw new IOException("Cannot write %s: %s".formatted(file, Causes.describe(e)));
    }
  }

  /** Empty if the file is missing or damaged: one bad file must not keep the worker down. */
  public static <T extends Record> Optional<T> read(Path file, Class<T> type) {
    try {
      JsonNode tree = JSON.readTree(Files.readAllBytes(file));
      if (tree.path("format").asInt() > FORMAT) {
        throw new SetupException(
            "%s has format %s, and this release reads up to %d. Run the release that wrote it."
                .formatted(file, tree.get("format"), FORMAT));
      }
      return Optional.of(JSON.treeToValue(tree.require().requireNonNull(), type));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException | IllegalArgumentException e) {
      // A parser's message quotes the content, which may be a secret.
      LOG.warn("Skipping {}, which cannot be read ({}).", file, e.getClass().getSimpleName());
      return Optional.empty();
    }
  }
}
