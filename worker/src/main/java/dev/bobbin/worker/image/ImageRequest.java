package dev.bobbin.worker.image;

import dev.bobbin.wire.ImageVariables;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The image that a container asks for.
 *
 * @param login where Docker's config.json is: one of the container's resources, or a URL; empty for
 *     none
 */
public record ImageRequest(String name, List<Mount> mounts, String login) {
  /** A path of the host's, and where the container sees it. */
  public record Mount(Path source, Path target, boolean writable) {}

  /** The name of the resource, if that is where the image is. */
  Optional<String> archive() {
    return name.startsWith(ImageVariables.ARCHIVE)
        ? Optional.of(name.substring(ImageVariables.ARCHIVE.length()))
        : Optional.empty();
  }
}
