package dev.bobbin.cli.client;

import java.io.IOException;
import java.util.List;

/** One application's logs, as the manager and the workers serve them. */
public interface LogSource {
  /** The workers to ask. {@code ended} says that no container runs or will. */
  record Location(boolean ended, List<String> servers, List<String> unreachableHosts) {}

  record ContainerLogs(String id, boolean master, boolean ended, List<LogFile> files) {
    /** The attempt's and the container's numbers, which end the id. */
    public String shortId() {
      return id.substring(id.lastIndexOf('_', id.lastIndexOf('_') - 1) + 1);
    }
  }

  record LogFile(String name, long size) {}

  Location locate() throws IOException;

  List<ContainerLogs> list(String server) throws IOException;

  /** Up to {@code size} bytes from {@code start}. */
  byte[] read(String server, String container, String file, long start, int size)
      throws IOException;
}
