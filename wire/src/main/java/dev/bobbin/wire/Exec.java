package dev.bobbin.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Preconditions;
import com.google.common.hash.Hashing;
import io.javalin.http.BadRequestResponse;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The messages of {@code bobbin exec}, which a manager passes between the command and a worker.
 * Bytes are in base64.
 */
public final class Exec {
  public static final int MAX_CHUNK_BYTES = 256 << 10;
  private static final int MAX_COMMAND_BYTES = 16 << 10;

  private static final ObjectMapper JSON = new ObjectMapper();

  private Exec() {}

  /** Answers 400 if it is not that message. */
  public static <T extends Record> T read(String json, Class<T> message) {
    try {
      return Optional.ofNullable(JSON.readValue(json, message))
          .orElseThrow(() -> new BadRequestResponse("The body is null."));
    } catch (JsonProcessingException e) {
      throw new BadRequestResponse("The body is wrong: " + e.getOriginalMessage());
    }
  }

  /** Binds a manager's ticket to one {@link Start}, as it was sent. */
  public static String digest(String json) {
    return Hashing.sha256().hashString(json, UTF_8).toString();
  }

  /**
   * Starts a command in a container.
   *
   * @param terminal its type, such as xterm; empty for pipes
   */
  public record Start(List<String> command, String terminal, int rows, int columns) {
    public Start {
      command = List.copyOf(command);
      Preconditions.checkArgument(
          !command.isEmpty()
              && command.stream().allMatch(word -> word.indexOf(0) < 0)
              && command.stream().mapToInt(word -> word.getBytes(UTF_8).length + 1).sum()
                  <= MAX_COMMAND_BYTES,
          "a command has from 1 to %s bytes, and no NUL",
          MAX_COMMAND_BYTES);
      Preconditions.checkArgument(
          terminal.matches("[\\w.+-]{0,64}") && rows >= 0 && columns >= 0,
          "a terminal has a name such as xterm, and a size");
    }
  }

  /** Whoever knows {@code session} can use it. */
  public record Opened(String session) {}

  /** Sends {@code input}, which ends if it is empty. Without any, it waits briefly for output. */
  public record Turn(String session, @Nullable String input) {
    public Turn {
      Preconditions.checkArgument(session.matches("[\\w-]{1,64}"), "that is not a session");
    }
  }

  /**
   * What a turn came to.
   *
   * @param taken false if the input must be sent again
   * @param exitCode null until the command has ended and all its output has been given
   */
  public record Output(boolean taken, String stdout, String stderr, @Nullable Integer exitCode) {}
}
