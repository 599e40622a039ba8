package dev.bobbin.bench.load;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The shape of a load.
 *
 * @param outstanding how many containers the masters keep outstanding between them
 */
public record Load(int nodes, int applications, int outstanding, Kind kind) {
  /** What the masters ask for. */
  public enum Kind {
    /** Containers of 1 GB anywhere. One is outstanding until it has completed. */
    PLAIN,
    /** The same, but outstanding only until it is granted, so that the cluster is always full. */
    BACKLOG,
    /** Three sizes, in many queues, with half of the containers preferring a host. */
    MIXED,
    /** Containers of 1 GB that never end. */
    LASTING,
    /** Containers of a whole node that never end. */
    FULL
  }

  public static final int SLOTS = 64;
  private static final int NODES_PER_RACK = 50;
  private static final int MIXED_QUEUES = 100;

  /** Loopback addresses, because stock YARN resolves the name of every node that it grants. */
  public static String host(int node) {
    return "127.1.%d.%d".formatted(node / 250, node % 250 + 1);
  }

  public static String rack(int node) {
    return "/rack" + node / NODES_PER_RACK;
  }

  public boolean mixed() {
    return kind == Kind.MIXED;
  }

  public List<String> queues() {
    return mixed()
        ? IntStream.range(0, MIXED_QUEUES).mapToObj(i -> "q" + i).toList()
        : List.of("default");
  }
}
