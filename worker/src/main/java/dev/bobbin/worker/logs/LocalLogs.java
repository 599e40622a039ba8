package dev.bobbin.worker.logs;

import dev.bobbin.settings.FileFacts;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.ContainerLogs.LogFile;
import dev.bobbin.worker.container.ContainerTokens;
import dev.bobbin.worker.node.DiskCalls;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.ContainerEnd;
import dev.bobbin.worker.store.StoredContainer;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;

/** Containers' log files. Regular files only: a link could lead to what its viewer may not read. */
public final class LocalLogs {
  private static final int BYTES_PER_CALL = 256 << 10;

  private final DiskCalls calls;

  public LocalLogs(DiskCalls calls) {
    this.calls = calls;
  }

  /** The sizes are read after the state, so those of an ended container are final. */
  public ContainerLogs describe(StoredContainer container) throws IOException {
    ContainerEnd outcome = container.outcome();
    return new ContainerLogs(
        container.id(),
        grant(container).getNmHostAddress(),
        container.master(),
        outcome != null,
        outcome == null ? null : outcome.exitCode(),
        outcome == null ? "" : outcome.diagnostics(),
        outcome != null && outcome.exitCode() == ContainerExitStatus.DISKS_FAILED
            ? List.of() // It never started.
            : calls.on(Path.of(container.logDir()), () -> files(container)));
  }

  public static ContainerTokenIdentifier grant(StoredContainer container) throws IOException {
    return ContainerTokens.parse(Bytes.decode(container.grant()));
  }

  public long modifiedAt(StoredContainer container, String name) throws IOException {
    Path file = Path.of(container.logDir(), name);
    return calls.on(file, file.toFile()::lastModified);
  }

  /** {@code name} is one that {@link #describe} gave. */
  public InputStream open(StoredContainer container, String name, long start) throws IOException {
    Path directory = Path.of(container.logDir());
    SeekableByteChannel file =
        calls.on(directory, () -> FileTrees.openInside(directory, name).position(start));
    return new BufferedInputStream(
        new FilterInputStream(Channels.newInputStream(file)) {
          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            return calls.on(directory, () -> in.read(bytes, offset, length));
          }

          @Override
          public int available() {
            return 0;
          }

          /** On a silent disk, this leaves the file to the garbage collector. */
          @Override
          public void close() throws IOException {
            calls.run(directory, in::close);
          }
        },
        BYTES_PER_CALL);
  }

  /** Renames a file, so that its container's rotation of logs cannot put another in its place. */
  void claim(StoredContainer container, LogFile file, long now) throws IOException {
    Path path = Path.of(container.logDir(), file.name());

    calls.on(
        path,
        () ->
            Files.move(
                path,
                path.resolveSibling(file.rolledAt(now).name()),
                StandardCopyOption.ATOMIC_MOVE));
  }

  void delete(StoredContainer container, LogFile file) throws IOException {
    Path path = Path.of(container.logDir(), file.name());
    calls.on(path, () -> Files.deleteIfExists(path));
  }

  private static List<LogFile> files(StoredContainer container) throws IOException {
    Path directory = Path.of(container.logDir());
    if (!FileFacts.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
      return List.of();
    }
    List<LogFile> files = new ArrayList<>();
    for (Path file : FileTrees.list(directory)) {
      FileFacts.of(file, LinkOption.NOFOLLOW_LINKS)
          .filter(BasicFileAttributes::isRegularFile)
          .ifPresent(found -> files.add(new LogFile(file.getFileName().toString(), found.size())));
    }
    return files;
  }
}
