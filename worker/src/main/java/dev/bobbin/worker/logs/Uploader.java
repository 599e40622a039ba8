package dev.bobbin.worker.logs;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.logs.AggregateFile;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.RemoteLogs;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.store.StoredContainer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.LinkOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.file.tfile.TFile;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.logaggregation.LogAggregationUtils;

/** Copies an application's logs to the remote directory. A reader sees all of a file, or none. */
final class Uploader {
  private static final FsPermission OWNER_AND_GROUP = FsPermission.createImmutable((short) 0640);
  private static final int BUFFER_BYTES = 64 << 10;

  /** The remote directory itself, and USER/bucket/NNNN/APP. */
  private static final int REMOTE_LEVELS = 5;

  private final LocalLogs source;
  private final RemoteLogs remote;
  private final String compression;
  private final int rolledFiles;

  Uploader(Settings settings, LocalLogs source, RemoteLogs remote) {
    this.source = source;
    this.remote = remote;
    rolledFiles = settings.get(WorkerKeys.ROLLED_FILES);
    compression = settings.get(WorkerKeys.LOG_COMPRESSION).toLowerCase(Locale.ROOT);
    if (!Set.of(TFile.COMPRESSION_NONE, TFile.COMPRESSION_GZ).contains(compression)) {
      throw settings.invalid(WorkerKeys.LOG_COMPRESSION, "none or gz");
    }
  }

  /**
   * Every account may create names at the top of the remote directory. On a local disk, root would
   * follow one user's link or directory there with another user's logs.
   */
  private static void requireOwnDirectories(FileSystem files, Path target) throws IOException {
    if (Account.OWN.uid() != 0 || !(files instanceof LocalFileSystem local)) {
      return;
    }
    java.nio.file.Path above = local.pathToFile(target).toPath();
    for (int level = 0; level < REMOTE_LEVELS; level++) {
      above = requireNonNull(above.getParent());
      if (FileFacts.exists(above, LinkOption.NOFOLLOW_LINKS) && FileTrees.owner(above) != 0) {
        throw new IOException(
            "%s does not belong to root, as a root worker's remote logs on a local disk must"
                .formatted(above));
      }
    }
  }

  /** Uploads what the application's patterns choose, in place of any earlier such upload. */
  void upload(List<StoredContainer> containers, Credentials tokens, boolean afterEnd)
      throws IOException {
    Map<StoredContainer, ContainerLogs> chosen = new LinkedHashMap<>();
    for (StoredContainer container : containers) {
      ContainerLogs logs = source.describe(container);
      LogChoice choice = LogChoice.of(LocalLogs.grant(container));
      chosen.put(
          container, logs.with(logs.files().stream().filter(choice::takesAtTheEnd).toList()));
    }
    send(chosen, tokens, afterEnd, "");
  }

  /**
   * Uploads these beside the earlier rolling uploads. As in YARN, only so many of those stay as
   * TFile.
   */
  void uploadRolled(Map<StoredContainer, ContainerLogs> chosen, Credentials tokens)
      throws IOException {
    send(chosen, tokens, false, "_" + System.currentTimeMillis());
  }

  private void send(
      Map<StoredContainer, ContainerLogs> chosen,
      Credentials tokens,
      boolean afterEnd,
      String ending)
      throws IOException {
    if (chosen.isEmpty()) {
      return;
    }
    StoredContainer first = chosen.keySet().iterator().next();
    String owner = LocalLogs.grant(first).getApplicationSubmitter();
    String viewers =
        chosen.keySet().stream()
            .map(StoredContainer::viewers)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(" ");
    AggregateFile.Content content =
        new Content(source, Maps.uniqueIndex(chosen.keySet(), StoredContainer::id));
    // There are several if the worker has changed its port since it started some.
    Map<String, List<ContainerLogs>> byNode =
        chosen.values().stream().collect(Collectors.groupingBy(ContainerLogs::node));
    try (FileSystem files = remote.open(owner, tokens)) {
      for (Map.Entry<String, List<ContainerLogs>> node : byNode.entrySet()) {
        Path last = remote.file(owner, first.applicationId(), node.getKey());
        write(
            files,
            last.suffix(LogAggregationUtils.TMP_FILE_SUFFIX),
            last.suffix(ending),
            new AggregateFile.Upload(
                first.applicationId(),
                node.getKey(),
                owner,
                viewers,
                compression,
                AggregateFile.Index.of(afterEnd, node.getValue()),
                content));
        if (!ending.isEmpty() && !remote.format().indexed()) {
          List<Path> rolled =
              RemoteLogs.rolledOf(last, remote.list(files, owner, first.applicationId()));
          for (Path old : rolled.subList(0, Math.max(0, rolled.size() - rolledFiles))) {
            files.delete(old, false);
          }
        }
      }
    }
  }

  private void write(FileSystem files, Path draft, Path target, AggregateFile.Upload upload)
      throws IOException {
    requireOwnDirectories(files, target);
    remote.createParents(files, target);
    requireOwnDirectories(files, target);
    try (FSDataOutputStream out =
        files.create(
            draft,
            OWNER_AND_GROUP,
            true,
            BUFFER_BYTES,
            files.getDefaultReplication(draft),
            files.getDefaultBlockSize(draft),
            null)) {
      remote.write(out, target, upload);
    }
    files.delete(target, false);
    if (!files.rename(draft, target)) {
      throw new IOException("Cannot rename %s to %s".formatted(draft, target.getName()));
    }
  }

  private record Content(LocalLogs source, Map<String, StoredContainer> byId)
      implements AggregateFile.Content {
    @Override
    public InputStream open(String container, String file) throws IOException {
      return source.open(requireNonNull(byId.get(container)), file, 0);
    }

    @Override
    public long modifiedAt(String container, String file) throws IOException {
      return source.modifiedAt(requireNonNull(byId.get(container)), file);
    }
  }
}
