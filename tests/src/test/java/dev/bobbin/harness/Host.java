package dev.bobbin.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Where a server runs.
 *
 * @param prefix the command that runs a program there; empty for this network namespace
 */
public record Host(String address, List<String> prefix) {
  public static final Host LOOPBACK = new Host("127.0.0.1", List.of());

  /** Below the kernel's ephemeral range, so that a server finds its ports free after a restart. */
  private static final AtomicInteger NEXT_BLOCK =
      new AtomicInteger((int) (ProcessHandle.current().pid() % 100));

  private static final int BLOCK = 100;

  /** The first of a hundred ports that are free now. */
  public static int freePorts() {
    while (true) {
      int first = 20_000 + NEXT_BLOCK.getAndIncrement() % 120 * BLOCK;
      if (IntStream.range(first, first + BLOCK).allMatch(Host::isFree)) {
        return first;
      }
    }
  }

  public List<String> command(String... words) {
    return Stream.concat(prefix.stream(), Stream.of(words)).toList();
  }

  private static boolean isFree(int port) {
    try (ServerSocket trial = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return trial.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
