package dev.bobbin.worker.image;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.os.Namespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One container's directory for runc. What the container writes over its image is kept there too.
 */
public record RuncBundle(String runc, Path directory) {
  static final String IMAGE_FILES = "rootfs";
  static final String IMAGE_CONFIG = "config.json";

  private static final Logger LOG = LoggerFactory.getLogger(RuncBundle.class);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String CACHE_KEY = "image";

  /**
   * A source is mounted through a descriptor, for its owner could swap it for a link after the
   * check.
   */
  private static final String START =
      """
      umask 022; cd "$1"; n=0
      mount -n -t overlay overlay -o nosuid,nodev,lowerdir=lower,upperdir=upper,workdir=work rootfs
      for source in "${@:4}"; do
        exec 9<"$source"
        [[ $(readlink /proc/self/fd/9) == "$source" ]] || { echo "$source has moved." >&2; exit 1; }
        if [[ -d /proc/self/fd/9 ]]; then mkdir mount$n; else : >mount$n; fi
        mount -n --no-canonicalize --rbind /proc/self/fd/9 mount$((n++))
        exec 9<&-
      done
      exec "$2" --root state run --keep "$3"
      """;

  /**
   * What a container is made of.
   *
   * @param own the worker's directories for it, which it sees at the same paths
   * @param cgroup as runc names it; empty leaves that to runc
   */
  public record Parts(
      Images.Copy copy,
      Path image,
      Account account,
      List<String> command,
      List<ImageRequest.Mount> own,
      List<ImageRequest.Mount> asked,
      List<Path> devices,
      String cgroup) {}

  /** Gives the command that runs the container. */
  public List<String> create(Parts parts) throws IOException {
    FileTrees.delete(directory);
    PrivateFiles.directory(directory);
    for (String name : List.of("upper", "work", "rootfs")) {
      Files.setPosixFilePermissions(
          Files.createDirectory(directory.resolve(name)),
          PosixFilePermissions.fromString("rwxr-xr-x"));
    }
    Files.createSymbolicLink(directory.resolve("lower"), parts.image().resolve(IMAGE_FILES));
    Files.writeString(directory.resolve(CACHE_KEY), parts.copy().key());
    List<ImageRequest.Mount> mounts = new ArrayList<>(parts.own());
    List<String> arguments = new ArrayList<>(List.of(directory.toString(), runc, name()));
    for (ImageRequest.Mount mount : parts.asked()) {
      mounts.add(
          new ImageRequest.Mount(
              directory.resolve("mount" + (mounts.size() - parts.own().size())),
              mount.target(),
              mount.writable()));
      arguments.add(mount.source().toString());
    }
    JSON.writeValue(
        directory.resolve("config.json").toFile(),
        RuntimeSpec.of(parts, mounts, JSON.readTree(parts.image().resolve(IMAGE_CONFIG).toFile())));
    return Namespaces.script(START, arguments);
  }

  public boolean exists() {
    return Files.exists(directory.resolve(CACHE_KEY));
  }

  public Images.Copy image() throws IOException {
    return new Images.Copy(Files.readString(directory.resolve(CACHE_KEY)), "an image");
  }

  /** The words to put before a command, for it to run in the container. */
  public List<String> entrance(boolean terminal) {
    return List.of(
        runc, "--root", directory.resolve("state").toString(), "exec", "--tty=" + terminal, name());
  }

  /** Its processes must have ended. Its cgroups go too. */
  public void remove() {
    try {
      Account.OWN
          .command(
              List.of(
                  runc,
                  "--root",
                  directory.resolve("state").toString(),
                  "delete",
                  "--force",
                  name()))
          .redirectError(ProcessBuilder.Redirect.DISCARD)
          .start()
          .onExit()
          .join();
    } catch (IOException e) {
      LOG.warn("Cannot have runc tidy up {}: {}", directory, Causes.describe(e));
    }
    FileTrees.delete(directory);
  }

  private String name() {
    return String.valueOf(directory.getFileName());
  }
}
