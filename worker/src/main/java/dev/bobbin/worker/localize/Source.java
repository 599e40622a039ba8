package dev.bobbin.worker.localize;

import static java.util.Objects.requireNonNullElse;

import java.net.URISyntaxException;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;

/**
 * A file, archive or directory that a container needs.
 *
 * @param owner who may share the copy: a user, an application, or (if empty) everybody
 * @param account the OS account whose copy it is, or empty if every account may read the copy
 */
public record Source(
    Path path,
    long timestamp,
    long size,
    LocalResourceType type,
    String pattern,
    LocalResourceVisibility visibility,
    String owner,
    String account)
    implements Cacheable {
  /** Throws IllegalArgumentException, with what is wrong, for an incomplete description. */
  public static Source of(LocalResource resource, String user, ApplicationId app, String account) {
    if (resource.getResource() == null
        || resource.getType() == null
        || resource.getVisibility() == null) {
      throw new IllegalArgumentException("it needs a URL, a type and a visibility");
    }
    String pattern = requireNonNullElse(resource.getPattern(), ".*");
    try {
      return new Source(
          resource.getResource().toPath(),
          resource.getTimestamp(),
          resource.getSize(),
          resource.getType(),
          resource.getType() == LocalResourceType.PATTERN ? Pattern.compile(pattern).pattern() : "",
          resource.getVisibility(),
          switch (resource.getVisibility()) {
            case PUBLIC -> "";
            case PRIVATE -> user;
            case APPLICATION -> app.toString();
          },
          // An account can tamper with what reads a local file for it, so no other gets that copy.
          resource.getVisibility() == LocalResourceVisibility.PUBLIC
                  && "hdfs".equals(resource.getResource().getScheme())
              ? ""
              : account);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(e);
    }
  }

  @Override
  public String key() {
    return Cacheable.keyOf(
        path.toString(),
        Long.toString(timestamp),
        Long.toString(size),
        type.name(),
        pattern,
        visibility.name(),
        owner,
        account);
  }

  @Override
  public String fileName() {
    return path.getName();
  }

  @Override
  public String application() {
    return visibility == LocalResourceVisibility.APPLICATION ? owner : "";
  }

  @Override
  public String title() {
    return path.toString();
  }
}
