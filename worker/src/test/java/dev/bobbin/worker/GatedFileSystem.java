package dev.bobbin.worker;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * A remote file system, gated:, on local files. Each read leaves a line in FILE.reads and waits for
 * FILE.open.
 */
public final class GatedFileSystem extends RawLocalFileSystem {
  @Override
  public URI getUri() {
    return URI.create("gated:///");
  }

  @Override
  public FSDataInputStream open(org.apache.hadoop.fs.Path path, int bufferSize) throws IOException {
    String file = pathToFile(path).toString();
    Files.writeString(
        Path.of(file + ".reads"), "read\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    Rig.until(() -> Files.exists(Path.of(file + ".open")));
    return super.open(path, bufferSize);
  }
}
