package dev.bobbin.worker.auxiliary;

import static java.util.Objects.requireNonNull;

import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.FileTrees;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.server.api.AuxiliaryLocalPathHandler;

/** Finds an auxiliary service's files in the local directories. */
record LocalPaths(Disks disks) implements AuxiliaryLocalPathHandler {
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
    for (java.nio.file.Path local : disks.localDirs()) {
      java.nio.file.Path file = resolve(local, path);
      if (Files.exists(file)) {
        found.add(new Path(file.toString()));
      }
    }
    return found;
  }

  @Override
  public Path getLocalPathForWrite(String path) throws IOException {
    java.nio.file.Path file = resolve(disks.nextLocalDir(), path);
    Files.createDirectories(requireNonNull(file.getParent()));
    return new Path(file.toString());
  }

  @Override
  public Path getLocalPathForWrite(String path, long size) throws IOException {
    return getLocalPathForWrite(path);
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
