package dev.bobbin.wire.logs;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.logaggregation.LogAggregationUtils;

/** One of the site's formats of aggregated logs, and where its files are. */
public record LogFormat(String name, boolean indexed, Path root, String suffix) {
  /** Those that Bobbin knows. It writes the first. */
  static List<LogFormat> of(Settings settings) {
    List<String> names = settings.get(CommonKeys.LOG_FORMATS);
    List<LogFormat> known = names.stream().flatMap(name -> named(settings, name).stream()).toList();
    if (known.isEmpty() || !known.get(0).name().equals(names.get(0))) {
      throw settings.invalid(
          CommonKeys.LOG_FORMATS,
          "a list that starts with TFile, IFile, or a name for Hadoop's class of either");
    }
    return known;
  }

  private static Optional<LogFormat> named(Settings settings, String name) {
    String type = settings.find(CommonKeys.LOG_FORMAT_CLASS.named(name)).orElse(name);
    boolean indexed = type.matches("IFile|.*\\.LogAggregationIndexedFileController");
    if (!indexed && !type.matches("TFile|.*\\.LogAggregationTFileController")) {
      return Optional.empty();
    }
    Setting<String> own = CommonKeys.FORMAT_LOG_DIR.named(name);
    String suffix =
        settings.get(CommonKeys.REMOTE_LOG_SUFFIX) + "-" + name.toLowerCase(Locale.ROOT);
    try {
      Path root = new Path(settings.find(own).orElse(settings.get(CommonKeys.REMOTE_LOG_DIR)));
      return Optional.of(
          new LogFormat(
              name,
              indexed,
              root,
              settings.find(CommonKeys.FORMAT_LOG_SUFFIX.named(name)).orElse(suffix)));
    } catch (IllegalArgumentException e) {
      throw settings.invalid(
          settings.find(own).isPresent() ? own : CommonKeys.REMOTE_LOG_DIR,
          "a directory, such as hdfs://namenode:8020/logs");
    }
  }

  Path directory(String user, ApplicationId app) {
    return LogAggregationUtils.getRemoteAppLogDir(root, app, user, suffix);
  }

  void write(
      FSDataOutputStream out, Configuration conf, String fileName, AggregateFile.Upload upload)
      throws IOException {
    if (indexed) {
      IndexedAggregate.write(out, fileName, upload);
    } else {
      TFileAggregate.write(out, conf, upload);
    }
  }

  AggregateFile open(FileSystem files, Path path) throws IOException {
    long length = files.getFileStatus(path).getLen();
    FSDataInputStream in = files.open(path);
    try {
      return indexed
          ? new IndexedAggregate(in, length)
          : new TFileAggregate(in, length, files.getConf());
    } catch (IOException | RuntimeException e) {
      in.close();
      throw new IOException("%s is damaged or unreadable (%s)".formatted(path, Causes.describe(e)));
    }
  }
}
