package dev.bobbin.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogFollowerTest {
  /** One worker with one container, which has one file. */
  private static final class FakeLogs implements LogSource {
    byte[] content = new byte[0];
    boolean ended;
    boolean down;
    List<String> unreachable = List.of();

    @Override
    public Location locate() {
      return new Location(ended, List.of("worker:1"), unreachable);
    }

    @Override
    public List<ContainerLogs> list(String server) {
      LogFile file = new LogFile("stdout", content.length);
      return List.of(new ContainerLogs("container_1_0001_01_000002", false, ended, List.of(file)));
    }

    @Override
    public byte[] read(String server, String container, String file, long start, int size)
        throws IOException {
      if (down) {
        throw new ConnectException("Connection refused");
      }
      return Arrays.copyOfRange(content, (int) start, (int) start + size);
    }
  }

  private final FakeLogs logs = new FakeLogs();
  private final List<String> lines = new ArrayList<>();
  private final LogFollower follower =
      new LogFollower(
          logs, (container, file) -> Optional.of(line -> lines.add(new String(line, UTF_8))));

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void everyLineArrivesOnceHoweverTheFileGrowsAndTheWorkerFails(long seed) throws Exception {
    List<String> written = IntStream.range(0, 200).mapToObj(i -> "é".repeat(i % 7)).toList();
    byte[] whole = String.join("\n", written).getBytes(UTF_8);
    Random random = new Random(seed);
    for (int size = 0; size < whole.length; size += random.nextInt(9)) {
      logs.content = Arrays.copyOf(whole, size);
      logs.down = random.nextInt(4) == 0;
      follower.poll();
    }
    logs.content = whole;
    logs.down = false;
    logs.ended = true;
    assertThat(follower.drain()).isEmpty();
    assertThat(lines).isEqualTo(written);
  }

  @Test
  void anEndlessLineComesInParts() {
    logs.content = "x".repeat(2 * LineSplitter.MAX_LINE_BYTES + 5).getBytes(UTF_8);
    follower.readOnce();
    assertThat(lines.stream().map(String::length))
        .containsExactly(LineSplitter.MAX_LINE_BYTES, LineSplitter.MAX_LINE_BYTES, 5);
  }

  @Test
  void aTruncatedFileIsReadFromItsStart() {
    logs.content = "first line\n".getBytes(UTF_8);
    follower.poll();
    logs.content = "next\n".getBytes(UTF_8);
    follower.poll();
    assertThat(lines).containsExactly("first line", "next");
  }

  @Test
  void whatCannotBeReadIsNamed() {
    logs.content = new byte[1];
    logs.down = true;
    logs.unreachable = List.of("node7");
    assertThat(follower.readOnce())
        .containsExactly(
            "Cannot read the logs on worker:1: Connection refused",
            "The logs on node7 are missing: its worker is not connected.");
  }
}
