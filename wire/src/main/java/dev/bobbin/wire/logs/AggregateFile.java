package dev.bobbin.wire.logs;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.ByteStreams;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/**
 * Logs of one application from one node, in one of YARN's formats, with an index that YARN's
 * readers pass over. Hadoop's own writers are not used: they follow links, and report success after
 * a failed read or close. Nor are its readers, one of which builds whatever Java objects the file
 * names.
 */
public interface AggregateFile extends Closeable {
  /**
   * What the file holds, in order.
   *
   * @param afterEnd it was written after the application ended, so the node can have no more
   */
  record Index(int format, boolean afterEnd, List<ContainerLogs> containers) {
    private static final int FORMAT = 1;
    private static final ObjectMapper JSON =
        new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    public static Index of(boolean afterEnd, List<ContainerLogs> containers) {
      return new Index(FORMAT, afterEnd, containers);
    }

    static Index read(InputStream bytes) throws IOException {
      return JSON.readValue(bytes, Index.class);
    }

    byte[] bytes() throws IOException {
      return JSON.writeValueAsBytes(this);
    }
  }

  /** A container's logs on the local disk. */
  interface Content {
    InputStream open(String container, String file) throws IOException;

    long modifiedAt(String container, String file) throws IOException;

    /** Copies exactly as much as the index says. */
    default void copy(String container, ContainerLogs.LogFile file, OutputStream out)
        throws IOException {
      try (InputStream bytes = open(container, file.name())) {
        if (ByteStreams.limit(bytes, file.size()).transferTo(out) < file.size()) {
          throw new EOFException(
              "%s of %s shrank while it was read".formatted(file.name(), container));
        }
      }
    }
  }

  /** All that goes into a file. {@code viewers} is an access list in Hadoop's form. */
  record Upload(
      ApplicationId app,
      String node,
      String owner,
      String viewers,
      String compression,
      Index index,
      Content content) {}

  /** A log that is being read. It ends with its file. */
  record Log(InputStream bytes, long size) {}

  Index index() throws IOException;

  /** {@code place} is the container's in the index, and {@code file} the log's among its own. */
  Log open(int place, String container, int file, String name) throws IOException;
}
