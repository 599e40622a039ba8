package dev.bobbin.worker.os;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.PrivateFiles;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The OS account in which a container runs. One without a name is only a number, with no groups.
 */
public record Account(String name, int uid, int gid) {
  /** The worker's own. */
  public static final Account OWN = own();

  private static final List<String> DROP_CAPABILITIES = dropCapabilities();

  public boolean isOwn() {
    return uid == OWN.uid;
  }

  /** The words to put before a command, for it to run with this account's rights alone. */
  public List<String> prefix() {
    return isOwn() ? List.of() : setpriv();
  }

  /** The numbers of all its groups. */
  public List<Long> groups() throws IOException {
    try (BufferedReader said = command(List.of("id", "-G")).start().inputReader()) {
      return said.lines().flatMap(Splitter.on(' ')::splitToStream).map(Long::valueOf).toList();
    }
  }

  /** A command that fails if the programs that serve other accounts do not work. */
  public static List<String> trialOfSwitching() {
    List<String> words = new ArrayList<>(OWN.setpriv());
    words.addAll(List.of("/bin/bash", "-c", "hash getent tar"));
    return words;
  }

  /** Throws unless the directory, and those above it up to {@code root}, are the worker's. */
  public static void requireWorkers(Path root, Path directory) throws IOException {
    for (Path above = directory;
        above != null && above.startsWith(root);
        above = above.getParent()) {
      if (!Files.getAttribute(above, "unix:uid").equals(OWN.uid)) {
        throw new IOException(
            "%s belongs to %s. Give the worker empty directories of its own"
                .formatted(above, Files.getOwner(above)));
      }
    }
  }

  /** The command as this account, with nothing of the worker's environment or directory. */
  public ProcessBuilder command(List<String> words) {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.concat(prefix().stream(), words.stream()).toList())
            .directory(new File("/"))
            .redirectInput(new File("/dev/null"));
    builder.environment().clear();
    return builder;
  }

  /**
   * Makes a directory that only this account can enter. Those above it, up to {@code root}, stay
   * the worker's, so that the account cannot put a link in its place.
   */
  public Path directory(Path root, Path directory) throws IOException {
    Path parent = FileTrees.passage(requireNonNull(directory.getParent()));
    if (isOwn()) {
      return PrivateFiles.directory(directory);
    }
    requireWorkers(root, parent);
    take(PrivateFiles.directory(directory));
    return directory;
  }

  /** As {@link #directory}, but the reader's group may read it and what is made in it. */
  public Path directoryReadBy(Account reader, Path root, Path directory) throws IOException {
    // It must not be closed for a moment, while the reader is at work in it.
    if (!FileFacts.exists(directory) || FileTrees.owner(directory) != uid) {
      directory(root, directory);
    }
    requireWorkers(root, requireNonNull(directory.getParent()));
    Files.setAttribute(directory, "unix:gid", reader.gid);
    return Files.setAttribute(directory, "unix:mode", 02750);
  }

  /** Gives the account a tree that it cannot reach yet. */
  public void takeTree(Path tree) throws IOException {
    if (!isOwn()) {
      try (Stream<Path> paths = Files.walk(tree)) {
        for (Path path : paths.toList()) {
          take(path);
        }
      }
    }
  }

  private List<String> setpriv() {
    List<String> words =
        new ArrayList<>(
            List.of(
                "setpriv",
                "--reuid=" + uid,
                "--regid=" + gid,
                name.isEmpty() ? "--clear-groups" : "--init-groups"));
    words.addAll(DROP_CAPABILITIES);
    words.add("--");
    return words;
  }

  /**
   * Inheritable capabilities outlast a change of user. They are named one by one, for an older
   * setpriv refuses "-all" on a kernel that has more of them than it knows.
   */
  private static List<String> dropCapabilities() {
    Matcher held =
        Pattern.compile("CapInh:\\s*(\\p{XDigit}+)")
            .matcher(KernelFiles.read(Path.of("/proc/self/status")));
    long mask = held.find() ? Long.parseUnsignedLong(held.group(1), 16) : 0;
    return mask == 0
        ? List.of()
        : List.of(
            BitSet.valueOf(new long[] {mask}).stream()
                .mapToObj(number -> "-cap_" + number)
                .collect(Collectors.joining(",", "--inh-caps=", "")));
  }

  private void take(Path path) throws IOException {
    Files.setAttribute(path, "unix:gid", gid, LinkOption.NOFOLLOW_LINKS);
    Files.setAttribute(path, "unix:uid", uid, LinkOption.NOFOLLOW_LINKS);
  }

  private static Account own() {
    try {
      Map<String, Object> self = Files.readAttributes(Path.of("/proc/self"), "unix:uid,gid");
      return new Account(
          System.getProperty("user.name"),
          (int) requireNonNull(self.get("uid")),
          (int) requireNonNull(self.get("gid")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
