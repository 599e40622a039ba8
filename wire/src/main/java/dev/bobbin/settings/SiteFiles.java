package dev.bobbin.settings;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;

/** Reads Hadoop's XML configuration files. */
public final class SiteFiles {
  private static final long MAX_BYTES = 16 << 20;

  /** An XML parser allows nothing before the declaration, but editors leave these there. */
  private static final Pattern PREAMBLE = Pattern.compile("\\A(\\xEF\\xBB\\xBF)?\\s*");

  private SiteFiles() {}

  /** The file's properties, with variables unexpanded. A missing file has none. */
  public static Map<String, String> read(Path file) {
    Map<String, String> properties = new TreeMap<>();
    try {
      byte[] bytes = FileFacts.exists(file) ? xml(file) : new byte[0];
      if (bytes.length == 0) {
        return properties;
      }
      Configuration parsed = new Configuration(false);
      parsed.addResource(new ByteArrayInputStream(bytes), file.toAbsolutePath().toString());
      parsed.forEach(entry -> properties.put(entry.getKey().strip(), entry.getValue()));
      return properties;
    } catch (IOException | RuntimeException e) {
      throw new SetupException("Cannot read %s: %s".formatted(file, Causes.describe(e)), e);
    }
  }

  /** A file's bytes, as an XML parser takes them. */
  public static byte[] xml(Path file) throws IOException {
    if (Files.size(file) > MAX_BYTES) {
      throw new IOException("it is larger than the limit of 16 MiB");
    }
    return PREAMBLE
        .matcher(Files.readString(file, StandardCharsets.ISO_8859_1))
        .replaceFirst("")
        .getBytes(StandardCharsets.ISO_8859_1);
  }
}
