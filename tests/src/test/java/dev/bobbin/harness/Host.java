package dev.bobbin.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/**
 * Where a server runs.
 *
 * @param prefix the command that runs a program there; empty for this network namespace
 */
public record Host(String address, List<String> prefix) {
  public static final Host LOOPBACK = new Host("127.0.0.1", List.of());

  /** Below YARN's default ports, those that Bobbin picks, and the kernel's ephemeral range. */
  private static final int LOWEST = 1100;

  private static final int BLOCKS = 69;
  private static final int BLOCK = 100;
  private static final int CLAIMS_KEPT = 16;

  /** The last port of each recent block, which keeps other JVMs out while its servers are down. */
  private static final Deque<ServerSocket> CLAIMS = new ArrayDeque<>();

  /** The first of 99 ports that are free, and that no other test will be given. */
  public static synchronized int freePorts() {
    try {
      for (int block = 0; block < BLOCKS; block++) {
        int first = LOWEST + block * BLOCK;
        ServerSocket claim = listen(first + BLOCK - 1);
        if (claim == null) {
          continue;
        }
        if (areFree(first)) {
          CLAIMS.add(claim);
          if (CLAIMS.size() > CLAIMS_KEPT) {
            CLAIMS.remove().close();
          }
          return first;
        }
        claim.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    throw new AssertionError("No block of ports is free.");
  }

  public List<String> command(String... words) {
    return Stream.concat(prefix.stream(), Stream.of(words)).toList();
  }

  private static boolean areFree(int first) throws IOException {
    for (int port = first; port < first + BLOCK - 1; port++) {
      try (ServerSocket trial = listen(port)) {
        if (trial == null) {
          return false;
        }
      }
    }
    return true;
  }

  /** Null if the port is taken. */
  private static ServerSocket listen(int port) throws IOException {
    try {
      return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    } catch (BindException taken) {
      return null;
    }
  }
}
