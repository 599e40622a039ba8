package dev.bobbin.worker.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Futures;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarFile;

/** Fetches and unpacks images. skopeo and umoci check every digest. */
record Puller(ImageTools tools, Duration patience, long maxMb) {
  private static final Pattern PROXY = Pattern.compile("(?i)(https?|no)_proxy");
  private static final Pattern LOOPBACK = Pattern.compile("(localhost|127(\\.\\d+){3})(:\\d+)?/.*");
  private static final int MAX_REPLY_BYTES = 4 << 20;
  private static final int MAX_COMPLAINT_CHARS = 1000;

  /** The digest that the name stands for now. {@code scratch} is an empty directory. */
  String resolve(String name, String login, Path scratch) throws IOException, InterruptedException {
    return "sha256:"
        + Hashing.sha256()
            .hashBytes(
                run(
                    scratch,
                    scratch,
                    tools.skopeo(),
                    "inspect",
                    "--raw",
                    "--tls-verify=" + isRemote(name),
                    authFile(login, scratch),
                    "docker://" + name));
  }

  long pull(String name, String digest, String login, Path target, Path scratch)
      throws IOException, InterruptedException {
    Files.createDirectories(scratch);
    return copy(
        target,
        scratch,
        "--src-tls-verify=" + isRemote(name),
        authFile(login, scratch),
        "docker://" + repositoryOf(name) + "@" + digest);
  }

  static String repositoryOf(String name) {
    return name.replaceFirst("(:[\\w.-]+)?(@.*)?$", "");
  }

  /** The digest of an archive's list of images, which has theirs. */
  static String digestOf(Path archive) throws IOException {
    try (SeekableByteChannel channel = open(archive);
        TarFile tar = new TarFile(channel)) {
      TarArchiveEntry index =
          tar.getEntries().stream()
              .filter(entry -> entry.getName().matches("(\\./)?index\\.json"))
              .findFirst()
              .orElseThrow(() -> new IOException("it has no index.json"));
      return "sha256:"
          + Hashing.sha256().hashBytes(tar.getInputStream(index).readNBytes(MAX_REPLY_BYTES));
    } catch (IOException e) {
      throw new IOException("The image is not an OCI archive: " + Causes.describe(e));
    }
  }

  /** Through a copy, for its account could change the archive meanwhile. */
  long load(Path archive, Path target, Path scratch) throws IOException, InterruptedException {
    try (InputStream in = Channels.newInputStream(open(archive))) {
      Files.copy(in, Files.createDirectories(scratch).resolve("image.tar"));
    }
    return copy(target, scratch, "oci-archive:image.tar");
  }

  static SeekableByteChannel open(Path resource) throws IOException {
    return FileTrees.openInside(
        requireNonNull(resource.getParent()), String.valueOf(resource.getFileName()));
  }

  private long copy(Path target, Path scratch, String... from)
      throws IOException, InterruptedException {
    Path watched = requireNonNull(scratch.getParent());
    // The image may have files that give root's rights.
    PrivateFiles.directory(target);
    run(
        scratch,
        watched,
        Stream.of(
                List.of(
                    tools.skopeo(),
                    "--tmpdir=" + scratch,
                    "copy",
                    "--quiet",
                    "--remove-signatures"),
                List.of(from),
                List.of("oci:layout:image"))
            .flatMap(List::stream)
            .toArray(String[]::new));
    Files.write(
        target.resolve(RuncBundle.IMAGE_CONFIG),
        run(scratch, watched, tools.skopeo(), "inspect", "--config", "oci:layout:image"));
    run(
        scratch,
        watched,
        tools.umoci(),
        "raw",
        "unpack",
        "--image",
        "layout:image",
        target.resolve(RuncBundle.IMAGE_FILES).toString());
    FileTrees.delete(scratch);
    return sizeOf(target);
  }

  /** Always one, so that the worker's own logins are never lent. */
  private static String authFile(String login, Path scratch) throws IOException {
    return "--authfile="
        + Files.writeString(scratch.resolve("auth.json"), login.isEmpty() ? "{}" : login);
  }

  /** As with Docker, a registry on loopback needs no certificate. */
  private static boolean isRemote(String name) {
    return !LOOPBACK.matcher(name).matches();
  }

  /** Gives what it prints. It is ended if {@code watched} stops growing, or grows too large. */
  private byte[] run(Path scratch, Path watched, String... words)
      throws IOException, InterruptedException {
    Path out = scratch.resolve("out");
    ProcessBuilder builder =
        Account.OWN
            .command(List.of(words))
            .directory(scratch.toFile())
            .redirectOutput(out.toFile());
    builder
        .environment()
        .putAll(Maps.filterKeys(System.getenv(), name -> PROXY.matcher(name).matches()));
    builder.environment().put("HOME", scratch.toString());
    Process process = builder.start();
    try {
      // Not in a file, which a full disk would leave empty.
      FutureTask<byte[]> complaint = new FutureTask<>(process.getErrorStream()::readAllBytes);
      Chores.daemons("image-tool").newThread(complaint).start();
      long size = 0;
      long grewAt = System.nanoTime();
      while (!process.waitFor(Math.min(5, patience.toSeconds()), TimeUnit.SECONDS)) {
        long before = size;
        size = sizeOf(watched);
        grewAt = size == before ? grewAt : System.nanoTime();
        if (System.nanoTime() - grewAt >= patience.toNanos()) {
          throw new IOException(
              "nothing has come for %d s, which is %s"
                  .formatted(patience.toSeconds(), WorkerKeys.PULL_PATIENCE));
        }
      }
      if (process.exitValue() != 0) {
        String text = new String(Futures.getUnchecked(complaint), UTF_8).strip();
        throw new IOException(
            Ascii.truncate(
                text.substring(text.lastIndexOf('\n') + 1)
                    .replaceFirst("^time=\\S+ level=\\w+ msg=", "")
                    .replace("\\\"", "\"")
                    .strip(),
                MAX_COMPLAINT_CHARS,
                "..."));
      }
      return Files.readAllBytes(out);
    } finally {
      process.destroyForcibly().onExit().join();
    }
  }

  private long sizeOf(Path directory) throws IOException {
    long bytes = FileTrees.sizes(List.of(directory)).getOrDefault(directory, 0L);
    if (bytes >> 20 >= maxMb) {
      throw new IOException(
          "it reaches %s, which is %d".formatted(WorkerKeys.MAX_RESOURCE_MB, maxMb));
    }
    return bytes;
  }
}
