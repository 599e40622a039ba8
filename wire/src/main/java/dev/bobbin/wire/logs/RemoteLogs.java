package dev.bobbin.wire.logs;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.Settings;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.logaggregation.LogAggregationUtils;

/**
 * The remote log directory of one format, in YARN's layout: for each application and node, one
 * file, and before it one for each rolling upload.
 */
public final class RemoteLogs {
  private static final FsPermission SHARED = FsPermission.createImmutable((short) 01777);
  private static final FsPermission OWNER_AND_GROUP = FsPermission.createImmutable((short) 0770);

  static final String REPLACED = "the aggregate has been replaced";
  static final String BY_STOCK = "a stock NodeManager wrote it, so read it with \"yarn logs\"";

  private final Configuration conf;
  private final LogFormat format;
  private final Path root;

  private RemoteLogs(Configuration conf, LogFormat format) {
    this.conf = conf;
    this.format = format;
    root = format.root();
  }

  /** The one to write to. Empty unless aggregation is on. */
  public static Optional<RemoteLogs> of(Settings settings) {
    return all(settings).stream().findFirst();
  }

  /** One for each of the site's formats, since earlier logs may be in any. */
  public static List<RemoteLogs> all(Settings settings) {
    return !settings.get(CommonKeys.AGGREGATION)
        ? List.of()
        : LogFormat.of(settings).stream()
            .map(format -> new RemoteLogs(settings.hadoop(), format))
            .toList();
  }

  public LogFormat format() {
    return format;
  }

  public URI root() {
    return root.toUri();
  }

  public Path file(String user, ApplicationId app, String node) {
    return LogAggregationUtils.getRemoteNodeLogFileForApp(
        root, app, user, NodeId.fromString(node), format.suffix());
  }

  /** The names of an application's files. None only if its directory is certainly not there. */
  public NavigableSet<String> list(FileSystem files, String user, ApplicationId app)
      throws IOException {
    Path directory = format.directory(user, app);
    try {
      return Stream.of(files.listStatus(directory))
          .map(file -> file.getPath().getName())
          .collect(Collectors.toCollection(TreeSet::new));
    } catch (FileNotFoundException e) {
      // Hadoop's local file system says this of whatever it cannot open.
      if (files instanceof LocalFileSystem local
          && FileFacts.exists(local.pathToFile(directory).toPath())) {
        throw new IOException("Cannot open %s: %s".formatted(directory, Causes.describe(e)));
      }
      return new TreeSet<>();
    }
  }

  /**
   * The rolling uploads that go with a node's file, oldest first. {@code names} is from {@link
   * #list}.
   */
  public static List<Path> rolledOf(Path file, NavigableSet<String> names) {
    String start = file.getName() + "_";
    return names.tailSet(start, false).stream()
        .takeWhile(name -> name.startsWith(start))
        .filter(name -> name.substring(start.length()).matches("\\d+"))
        .map(name -> new Path(file.getParent(), name))
        .toList();
  }

  public AggregateFile read(FileSystem files, Path file) throws IOException {
    return format.open(files, file);
  }

  public void write(FSDataOutputStream out, Path file, AggregateFile.Upload upload)
      throws IOException {
    format.write(out, conf, file.getName(), upload);
  }

  /** The file system as this user sees it. The caller closes it. */
  public FileSystem open(String user) throws IOException {
    return open(user, new Credentials());
  }

  /**
   * Under Kerberos, the user's own tokens serve if there are any. Otherwise the server acts as the
   * user's proxy.
   */
  public FileSystem open(String user, Credentials tokens) throws IOException {
    UserGroupInformation asUser =
        UserGroupInformation.isSecurityEnabled() && tokens.numberOfTokens() == 0
            ? UserGroupInformation.createProxyUser(user, UserGroupInformation.getLoginUser())
            : UserGroupInformation.createRemoteUser(user);
    asUser.addCredentials(tokens);
    return open(asUser);
  }

  /**
   * Makes the directories above a file. The root is the server's and open to every user; its group,
   * which HDFS hands down, lets a history server read what is below.
   */
  public void createParents(FileSystem asUser, Path file) throws IOException {
    if (!asUser.exists(root)) {
      try (FileSystem asServer = open(UserGroupInformation.getLoginUser())) {
        create(asServer, root, SHARED);
      }
    }
    createMissing(asUser, file.getParent());
  }

  private static void createMissing(FileSystem files, Path directory) throws IOException {
    if (!files.exists(directory)) {
      createMissing(files, directory.getParent());
      create(files, directory, OWNER_AND_GROUP);
    }
  }

  private static void create(FileSystem files, Path directory, FsPermission permission)
      throws IOException {
    if (!FileSystem.mkdirs(files, directory, permission)) {
      throw new IOException("Cannot create the directory " + directory);
    }
  }

  private FileSystem open(UserGroupInformation user) throws IOException {
    try {
      FileSystem files =
          user.doAs(
              (PrivilegedExceptionAction<FileSystem>)
                  () -> FileSystem.newInstance(root.toUri(), conf));
      if (files instanceof LocalFileSystem) {
        // A checksum file beside each aggregate could not be replaced in the same step.
        files.setWriteChecksum(false);
      }
      return files;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("The server is stopping.");
    } catch (IllegalArgumentException unknownHost) {
      throw new IOException(unknownHost);
    }
  }
}
