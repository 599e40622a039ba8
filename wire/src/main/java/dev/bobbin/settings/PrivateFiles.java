package dev.bobbin.settings;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;

/** Files and directories that only this account can read. */
public final class PrivateFiles {
  private PrivateFiles() {}

  /** Creates the directory, or closes an existing one to other accounts. */
  public static Path directory(Path directory) throws IOException {
    Files.createDirectories(directory);
    return Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
  }

  /** Replaces the file whole: a crash or a full disk leaves the old content. */
  public static void write(Path file, byte[] content) throws IOException {
    Path parent = Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
    Path draft = Files.createTempFile(parent, ".draft-", "");
    try {
      Files.write(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
