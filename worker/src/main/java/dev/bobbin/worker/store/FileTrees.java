package dev.bobbin.worker.store;

import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Directories whose content a container had in its hands. */
public final class FileTrees {
  private static final Logger LOG = LoggerFactory.getLogger(FileTrees.class);

  private FileTrees() {}

  /** The entries in order of name. A missing directory has none. */
  public static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  /** Deletes all that it can, in read-only directories too. Never follows a link. */
  public static void delete(Path path) {
    try {
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        list(path).forEach(FileTrees::delete);
      }
      Files.deleteIfExists(path);
    } catch (NoSuchFileException e) {
      LOG.debug("{} is already gone.", path);
    } catch (IOException | UncheckedIOException e) {
      LOG.warn("Cannot delete {}: {}", path, Causes.describe(e));
    }
  }

  /** Resolves a name that a user gave, which must stay beneath {@code root}. */
  public static Path resolveInside(Path root, String name) throws IOException {
    Path resolved = root.resolve(name).normalize();
    if (name.startsWith("/") || !resolved.startsWith(root)) {
      throw new IOException("the name \"%s\" leads out of its directory".formatted(name));
    }
    return resolved;
  }
}
