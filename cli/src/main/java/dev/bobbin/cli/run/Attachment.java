package dev.bobbin.cli.run;

import dev.bobbin.cli.master.Job;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;

/**
 * A {@code --file} or {@code --archive}, and its name in the working directory.
 *
 * @param plain whether it was given as a path. Workers read a URL where it is.
 */
public record Attachment(String name, URI source, boolean archive, boolean plain) {
  private static final Pattern WITH_SCHEME = Pattern.compile("[a-zA-Z][\\w+.-]+:/.*");
  private static final Pattern ARCHIVE = Pattern.compile("(?i).*\\.(zip|jar|tar|tar\\.gz|tgz)");

  /** What the worker itself puts in a container's working directory. */
  private static final Set<String> TAKEN =
      Set.of("", ".", "..", "tmp", "container_tokens", "launch_container.sh");

  /** Checks all that can be checked without a cluster. */
  public static List<Attachment> parse(List<String> files, List<String> archives) {
    Map<String, Attachment> byName = new LinkedHashMap<>();
    Stream.concat(
            files.stream().map(text -> parse(text, false)),
            archives.stream().map(text -> parse(text, true)))
        .forEach(
            attachment -> {
              Attachment other = byName.put(attachment.name, attachment);
              if (other != null && !other.equals(attachment)) {
                throw new SetupException(
                    "%s and %s would both be called \"%s\". Rename one with PATH#NAME."
                        .formatted(
                            other.source.getPath(), attachment.source.getPath(), attachment.name));
              }
            });
    return List.copyOf(byName.values());
  }

  Attachment copiedTo(URI copy) {
    return new Attachment(name, copy, archive, false);
  }

  /** Notes the file's size and time, by which a worker sees that it has not changed. */
  Job.Input inspect(Configuration conf) {
    // Not the shared instance, which Hadoop closes as soon as Ctrl-C is pressed.
    try (FileSystem files = FileSystem.newInstance(source, conf)) {
      FileStatus status = files.getFileStatus(new org.apache.hadoop.fs.Path(source));
      return new Job.Input(
          name, status.getPath().toUri(), archive, status.getLen(), status.getModificationTime());
    } catch (IOException | IllegalArgumentException e) {
      throw new SetupException("Cannot read %s: %s".formatted(source, Causes.describe(e)), e);
    }
  }

  private static Attachment parse(String text, boolean archive) {
    int hash = Files.exists(Path.of(text)) ? -1 : text.lastIndexOf('#');
    String location = hash < 0 ? text : text.substring(0, hash);
    URI source;
    boolean plain = !WITH_SCHEME.matcher(location).matches();
    if (!plain) {
      source = new org.apache.hadoop.fs.Path(location).toUri();
    } else {
      Path file = Path.of(location).toAbsolutePath().normalize();
      if (location.isEmpty() || !Files.isReadable(file)) {
        throw new SetupException(
            "The file \"%s\" %s."
                .formatted(
                    location.isEmpty() ? "" : file,
                    Files.exists(file) && !location.isEmpty()
                        ? "cannot be read"
                        : "does not exist"));
      }
      source = file.toUri();
    }
    String fileName = new File(source.getPath()).getName();
    if (archive && !ARCHIVE.matcher(fileName).matches()) {
      throw new SetupException(
          "--archive takes a .zip, .jar, .tar, .tar.gz or .tgz, not \"%s\". Use --file for others."
              .formatted(fileName));
    }
    String name = hash < 0 ? fileName : text.substring(hash + 1);
    if (TAKEN.contains(name) || name.contains("/")) {
      throw new SetupException(
          "\"%s\" cannot be a name in a container's directory. Choose another with %s#NAME."
              .formatted(name, location));
    }
    return new Attachment(name, source, archive, plain);
  }
}
