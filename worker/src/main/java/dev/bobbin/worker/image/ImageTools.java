package dev.bobbin.worker.image;

import com.google.common.base.Splitter;
import dev.bobbin.worker.os.Namespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The programs that images need. */
record ImageTools(String runc, String skopeo, String umoci) {
  /** Throws what this machine lacks. */
  static ImageTools find() throws IOException {
    if (!Namespaces.canMount()) {
      throw new IOException("it is not root, or may not make mount namespaces");
    }
    return new ImageTools(find("runc"), find("skopeo"), find("umoci"));
  }

  private static String find(String program) throws IOException {
    return Splitter.on(':')
        .omitEmptyStrings()
        .splitToStream(System.getenv("PATH") + ":/usr/sbin")
        .map(directory -> Path.of(directory, program))
        .filter(Path::isAbsolute)
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IOException(program + " is not installed"))
        .toString();
  }
}
