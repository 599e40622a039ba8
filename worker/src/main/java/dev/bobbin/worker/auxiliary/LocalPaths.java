package dev.bobbin.worker.auxiliary;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.api.AuxiliaryLocalPathHandler;

/** Finds an auxiliary service's files in the local directories. */
public record LocalPaths(Disks disks) implements AuxiliaryLocalPathHandler {
  /** usercache/USER/appcache/APP. */
  private static final int APP_DIR_DEPTH = 4;

  private static final String PIN = "inode-";

  @Override
  public Path getLocalPathForRead(String path) throws IOException {
    List<Path> found = getAllLocalPathsForRead(path);
    if (found.isEmpty()) {
      throw new FileNotFoundException("No local directory holds " + path);
    }
    return found.get(0);
  }

  @Override
  public List<Path> getAllLocalPathsForRead(String path) throws IOException {
    List<Path> found = new ArrayList<>();
    IOException failure = null;
    for (java.nio.file.Path local : disks.localDirs()) {
      java.nio.file.Path file = resolve(local, path);
      try {
        found.addAll(disks.calls().on(file, () -> forReading(local, file)));
      } catch (IOException e) {
        failure = e;
      }
    }
    // One bad disk hides nothing that another holds.
    if (found.isEmpty() && failure != null) {
      throw failure;
    }
    return found;
  }

  @Override
  public Path getLocalPathForWrite(String path) throws IOException {
    java.nio.file.Path file = resolve(disks.nextLocalDir(), path);
    disks.calls().on(file, () -> Files.createDirectories(requireNonNull(file.getParent())));
    return new Path(file.toString());
  }

  @Override
  public Path getLocalPathForWrite(String path, long size) throws IOException {
    return getLocalPathForWrite(path);
  }

  /** Lets go of files that their application has deleted, as a long session does after each job. */
  public void unpinDeleted() throws IOException {
    for (java.nio.file.Path local : disks.usableLocalDirs()) {
      disks
          .calls()
          .run(
              local,
              () -> {
                for (java.nio.file.Path app : FileTrees.list(Disks.privateDir(local))) {
                  for (java.nio.file.Path pin : FileTrees.list(app)) {
                    if (pin.getFileName().toString().startsWith(PIN) && isLastName(pin)) {
                      FileTrees.delete(pin);
                    }
                  }
                }
              });
    }
  }

  private static boolean isLastName(java.nio.file.Path file) throws IOException {
    try {
      return Files.getAttribute(file, "unix:nlink").equals(1);
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private static List<Path> forReading(java.nio.file.Path local, java.nio.file.Path file)
      throws IOException {
    return FileFacts.exists(file) ? List.of(new Path(pinned(local, file).toString())) : List.of();
  }

  /**
   * A service in a root worker reads with its rights, and a container can turn its files into links
   * at any moment. So the service gets a hard link, out of the container's reach, to a file of its
   * account.
   */
  private static java.nio.file.Path pinned(java.nio.file.Path local, java.nio.file.Path file)
      throws IOException {
    java.nio.file.Path inside = local.relativize(file);
    if (!inside.startsWith("usercache") || inside.getNameCount() <= APP_DIR_DEPTH) {
      return file;
    }
    java.nio.file.Path appDir = local.resolve(inside.subpath(0, APP_DIR_DEPTH));
    int owner = FileTrees.owner(appDir);
    if (owner == Account.OWN.uid() || Account.OWN.uid() != 0) {
      return file;
    }
    java.nio.file.Path pins =
        PrivateFiles.directory(
            Disks.privateDir(
                local, ApplicationId.fromString(inside.getName(APP_DIR_DEPTH - 1).toString())));
    java.nio.file.Path link = Files.createLink(pins.resolve(UUID.randomUUID().toString()), file);
    try {
      if (!Files.isRegularFile(link, LinkOption.NOFOLLOW_LINKS) || FileTrees.owner(link) != owner) {
        throw new IOException(
            "%s is not a regular file of the application's account.".formatted(inside));
      }
      return Files.move(
          link,
          pins.resolve(PIN + Files.getAttribute(link, "unix:ino")),
          StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(link);
    }
  }

  /**
   * The shuffle builds paths from a caller's map ids, which must not reach another job's output.
   */
  private static java.nio.file.Path resolve(java.nio.file.Path local, String path)
      throws IOException {
    if (("/" + path + "/").contains("/../")) {
      throw new IOException("The path %s must not contain \"..\".".formatted(path));
    }
    return FileTrees.resolveInside(local, path.replaceFirst("^/+", ""));
  }
}
