package dev.bobbin.cli.run;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.master.Job;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;

/** Copies a job's own files to the cluster's file system, if it has one, for workers elsewhere. */
public final class Staging {
  private static final String PARENT = ".bobbinStaging";

  /** How long a failed job can be run again. */
  private static final Duration KEPT = Duration.ofDays(7);

  private Staging() {}

  /** The job with its inputs. Nothing stays uploaded if this fails. */
  public static Job attach(
      Job job,
      List<Attachment> attachments,
      ApplicationId app,
      Connection connection,
      Screen screen) {
    Configuration conf = connection.conf();
    URI cluster = FileSystem.getDefaultUri(conf);
    if (cluster.getScheme().equals("file") || attachments.stream().noneMatch(Attachment::plain)) {
      return job.with(attachments.stream().map(one -> one.inspect(conf)).toList(), null);
    }
    List<Job.Input> inputs = new ArrayList<>();
    Job staged = job;
    Job whole = null;
    try (FileSystem files = FileSystem.newInstance(cluster, conf)) {
      org.apache.hadoop.fs.Path directory = child(files.getHomeDirectory(), PARENT + "/" + app);
      FileSystem.mkdirs(files, directory, new FsPermission("700"));
      staged = job.with(List.of(), directory.toUri());
      sweep(files, directory.getParent(), connection, screen);
      for (Attachment attachment : attachments) {
        Attachment readable = attachment;
        if (attachment.plain()) {
          screen.progress("Uploading " + attachment.name());
          Path source = Path.of(attachment.source());
          // The ending tells a worker how to unpack it. HDFS takes no colon.
          String name =
              inputs.size() + "-" + String.valueOf(source.getFileName()).replace(':', '_');
          copy(source, files, child(directory, name));
          readable = attachment.copiedTo(child(directory, name).toUri());
        }
        inputs.add(readable.inspect(conf));
      }
      whole = job.with(inputs, directory.toUri());
      return whole;
    } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
      throw new SetupException(
          "Cannot upload the job's files to %s: %s. If the workers can read them where they are, give them as file: URLs."
              .formatted(
                  cluster, Causes.describe(e).replaceFirst("\\.?( at [\\w.$/]+\\(.*)?$", "")),
          e);
    } finally {
      if (whole == null) {
        staged.removeStaging(conf).ifPresent(screen::note);
      }
    }
  }

  /** The job with its own copy of what an earlier application had uploaded. */
  public static Job again(Job job, ApplicationId app, Connection connection) {
    URI earlier = job.staging();
    if (earlier == null) {
      return job;
    }
    Configuration conf = connection.conf();
    try (FileSystem files = FileSystem.newInstance(earlier, conf)) {
      org.apache.hadoop.fs.Path from = new org.apache.hadoop.fs.Path(earlier);
      if (!files.exists(from)) {
        throw new SetupException(
            "The job's files are no longer in %s. They are kept for %d days, and only after a failure. Use `bobbin run`."
                .formatted(earlier, KEPT.toDays()));
      }
      org.apache.hadoop.fs.Path directory = child(from.getParent(), app.toString());
      FileSystem.mkdirs(files, directory, new FsPermission("700"));
      List<Job.Input> inputs = new ArrayList<>();
      for (Job.Input input : job.inputs()) {
        org.apache.hadoop.fs.Path source = new org.apache.hadoop.fs.Path(input.source());
        if (from.equals(source.getParent())) {
          org.apache.hadoop.fs.Path copy = child(directory, source.getName());
          FileUtil.copy(files, source, files, copy, false, conf);
          inputs.add(
              new Attachment(input.name(), copy.toUri(), input.archive(), false).inspect(conf));
        } else {
          inputs.add(input);
        }
      }
      return job.with(inputs, directory.toUri());
    } catch (IOException e) {
      throw new SetupException(
          "Cannot copy the job's files from %s: %s".formatted(earlier, Causes.describe(e)), e);
    }
  }

  /** Deletes the files of jobs that were killed while nobody watched, or that failed long ago. */
  private static void sweep(
      FileSystem files, org.apache.hadoop.fs.Path parent, Connection connection, Screen screen)
      throws IOException {
    for (FileStatus entry : files.listStatus(parent)) {
      try {
        if (isDoneWith(entry.getPath().getName(), connection)) {
          files.delete(entry.getPath(), true);
        }
      } catch (IOException e) {
        screen.note("Cannot delete %s: %s".formatted(entry.getPath(), Causes.describe(e)));
      }
    }
  }

  /** One that this cluster does not know may be another cluster's, or about to be submitted. */
  private static boolean isDoneWith(String app, Connection connection) {
    try {
      ApplicationReport report = connection.report(ApplicationId.fromString(app));
      return Connection.hasEnded(report)
          && (report.getFinalApplicationStatus() != FinalApplicationStatus.FAILED
              || System.currentTimeMillis() - report.getFinishTime() > KEPT.toMillis());
    } catch (SetupException | IllegalArgumentException unknown) {
      return false;
    }
  }

  private static void copy(Path source, FileSystem files, org.apache.hadoop.fs.Path target)
      throws IOException {
    try (Stream<Path> tree = Files.walk(source, FileVisitOption.FOLLOW_LINKS)) {
      for (Path entry : tree.toList()) {
        org.apache.hadoop.fs.Path copy =
            entry.equals(source) ? target : child(target, source.relativize(entry).toString());
        if (Files.isDirectory(entry)) {
          files.mkdirs(copy);
        } else if (Files.isRegularFile(entry)) {
          try (OutputStream out = files.create(copy)) {
            Files.copy(entry, out);
          }
        } else {
          throw new IOException(entry + " is not a regular file");
        }
      }
    }
  }

  /** Hadoop would take what stands before a colon in the name for a scheme. */
  private static org.apache.hadoop.fs.Path child(org.apache.hadoop.fs.Path parent, String name) {
    return new org.apache.hadoop.fs.Path(parent, "./" + name);
  }
}
