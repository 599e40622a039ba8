package dev.bobbin.history;

import dev.bobbin.demand.Allocation;
import java.util.Map;

/** Reads the end of each of a container's log files. */
public interface LogEnds {
  int BYTES = 128 << 10;
  int FILES = 20;

  /** For a reader who has only the database. */
  LogEnds NONE = container -> Map.of();

  /** By the file's name. Those that cannot be had are left out. */
  Map<String, String> of(Allocation container);
}
