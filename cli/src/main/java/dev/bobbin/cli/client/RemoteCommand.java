package dev.bobbin.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import dev.bobbin.cli.text.Json;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.Exec;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.jspecify.annotations.Nullable;

/** Joins this process's streams to those of a command in a container. */
public final class RemoteCommand {
  private final Connection connection;
  private final String path;
  private volatile @Nullable Exception inputFailure;

  public RemoteCommand(Connection connection, ContainerId container) {
    this.connection = connection;
    path =
        "/api/v1/apps/%s/containers/%s/"
            .formatted(container.getApplicationAttemptId().getApplicationId(), container);
  }

  /** Gives the command's exit code. */
  public int run(List<String> command) throws IOException {
    if (new ProcessBuilder("test", "-t", "0", "-a", "-t", "1")
            .inheritIO()
            .start()
            .onExit()
            .join()
            .exitValue()
        != 0) {
      return relay(open(new Exec.Start(command, "", 0, 0)));
    }
    List<Integer> size =
        Splitter.on(' ').splitToStream(stty("size")).map(Integer::valueOf).toList();
    String session =
        open(
            new Exec.Start(
                command,
                requireNonNullElse(System.getenv("TERM"), "dumb"),
                size.get(0),
                size.get(1)));
    String saved = stty("-g");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> restore(saved)));
    stty("raw", "-echo");
    try {
      return relay(session);
    } finally {
      restore(saved);
    }
  }

  private String open(Exec.Start start) throws IOException {
    return post("exec", start, Exec.Opened.class).session();
  }

  private int relay(String session) throws IOException {
    Thread typing = new Thread(() -> sendInput(session));
    typing.setDaemon(true);
    typing.start();
    while (!System.out.checkError()) {
      Exec.Output output = post("session", new Exec.Turn(session, null), Exec.Output.class);
      System.out.writeBytes(Base64.getDecoder().decode(output.stdout()));
      System.err.writeBytes(Base64.getDecoder().decode(output.stderr()));
      System.out.flush();
      System.err.flush();
      if (output.exitCode() != null) {
        return output.exitCode();
      }
      if (inputFailure != null) {
        throw new IOException("Cannot send the input.", inputFailure);
      }
    }
    return 1;
  }

  private void sendInput(String session) {
    byte[] buffer = new byte[Exec.MAX_CHUNK_BYTES];
    try {
      for (int length = 1; length > 0; ) {
        length = Math.max(0, System.in.read(buffer));
        Exec.Turn turn =
            new Exec.Turn(
                session, Base64.getEncoder().encodeToString(Arrays.copyOf(buffer, length)));
        while (!post("session", turn, Exec.Output.class).taken()) {
          // The worker has waited for the command to read.
        }
      }
    } catch (IOException | SetupException e) {
      inputFailure = e;
    }
  }

  private <T> T post(String route, Record body, Class<T> reply) throws IOException {
    try (InputStream json = connection.post(path + route, Json.line(body))) {
      return Json.parse(json.readAllBytes(), reply);
    }
  }

  private static void restore(String saved) {
    try {
      stty(saved);
    } catch (IOException hungUp) {
      // There is no terminal left to restore.
    }
  }

  private static String stty(String... words) throws IOException {
    Process stty =
        new ProcessBuilder(Stream.concat(Stream.of("stty"), Stream.of(words)).toList())
            .redirectInput(ProcessBuilder.Redirect.INHERIT)
            .redirectErrorStream(true)
            .start();
    String said = new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
    if (stty.onExit().join().exitValue() != 0) {
      throw new IOException(said);
    }
    return said;
  }
}
