package dev.bobbin.wire.logs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController.IndexedFileLogMeta;
import org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController.IndexedLogsMeta;
import org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController.IndexedPerAggregationLogMeta;

/**
 * YARN's IFile format: a mark, the logs one after another, Hadoop's table of them with its length,
 * and the mark again. Just before that table stand the index, where each log starts, and a footer.
 */
final class IndexedAggregate implements AggregateFile {
  private static final int MARK_BYTES = 32;
  private static final long SIGNATURE = Longs.fromByteArray("bobbin-1".getBytes(US_ASCII));

  /**
   * Where the index starts, where the starts do, whether logs are compressed, and the signature.
   */
  private static final int FOOTER_BYTES = 3 * Long.BYTES + 1;

  private static final int BUFFER_BYTES = 64 << 10;

  private final FSDataInputStream in;
  private final long indexAt;
  private final long startsAt;
  private final boolean compressed;
  private final Inflater inflater;

  IndexedAggregate(FSDataInputStream in, long length) throws IOException {
    this.in = in;
    long tableEnd = length - MARK_BYTES - Integer.BYTES;
    in.seek(tableEnd);
    in.seek(tableEnd - in.readInt() - FOOTER_BYTES);
    indexAt = in.readLong();
    startsAt = in.readLong();
    compressed = in.readBoolean();
    if (in.readLong() != SIGNATURE) {
      throw new IOException(RemoteLogs.BY_STOCK);
    }
    inflater = new Inflater();
  }

  static void write(FSDataOutputStream out, String fileName, Upload upload) throws IOException {
    byte[] mark = Hashing.sha256().hashString(upload.app().toString(), UTF_8).asBytes();
    boolean compressed = !upload.compression().equals("none");
    out.write(mark);
    IndexedPerAggregationLogMeta cycle = new IndexedPerAggregationLogMeta();
    cycle.setRemoteNodeFile(fileName);
    cycle.setUploadTimeStamp(System.currentTimeMillis());
    List<Long> starts = new ArrayList<>();
    for (ContainerLogs container : upload.index().containers()) {
      List<IndexedFileLogMeta> files = new ArrayList<>();
      for (ContainerLogs.LogFile file : container.files()) {
        starts.add(out.getPos());
        files.add(copy(container.id(), file, upload.content(), compressed, out));
      }
      cycle.addContainerLogMeta(container.id(), files);
    }
    long indexAt = out.getPos();
    out.write(upload.index().bytes());
    long startsAt = out.getPos();
    for (long start : starts) {
      out.writeLong(start);
    }
    out.writeLong(indexAt);
    out.writeLong(startsAt);
    out.writeBoolean(compressed);
    out.writeLong(SIGNATURE);
    byte[] table = SerializationUtils.serialize(table(upload, cycle));
    out.write(table);
    out.writeInt(table.length);
    out.write(mark);
  }

  @Override
  public Index index() throws IOException {
    in.seek(indexAt);
    return Index.read(ByteStreams.limit(CloseShieldInputStream.wrap(in), startsAt - indexAt));
  }

  @Override
  public Log open(int place, String container, int file, String name) throws IOException {
    List<ContainerLogs> all = index().containers();
    List<ContainerLogs.LogFile> own =
        place < all.size() && all.get(place).id().equals(container)
            ? all.get(place).files()
            : List.of();
    if (file >= own.size() || !own.get(file).name().equals(name)) {
      throw new IOException(RemoteLogs.REPLACED);
    }
    long before =
        file + all.subList(0, place).stream().mapToLong(logs -> logs.files().size()).sum();
    in.seek(startsAt + before * Long.BYTES);
    in.seek(in.readLong());
    inflater.reset();
    return new Log(
        compressed ? new InflaterInputStream(in, inflater, BUFFER_BYTES) : in,
        own.get(file).size());
  }

  @Override
  public void close() throws IOException {
    inflater.end();
    in.close();
  }

  private static IndexedFileLogMeta copy(
      String container,
      ContainerLogs.LogFile file,
      Content content,
      boolean compressed,
      FSDataOutputStream out)
      throws IOException {
    IndexedFileLogMeta meta = new IndexedFileLogMeta();
    meta.setContainerId(container);
    meta.setFileName(file.originalName());
    meta.setFileSize(file.size());
    meta.setLastModifiedTime(content.modifiedAt(container, file.name()));
    meta.setStartIndex(out.getPos());
    // What Hadoop calls gz here is zlib's format.
    try (OutputStream bytes =
        compressed
            ? new DeflaterOutputStream(CloseShieldOutputStream.wrap(out))
            : CloseShieldOutputStream.wrap(out)) {
      content.copy(container, file, bytes);
    }
    meta.setFileCompressedSize(out.getPos() - meta.getStartIndex());
    return meta;
  }

  private static IndexedLogsMeta table(Upload upload, IndexedPerAggregationLogMeta cycle) {
    IndexedLogsMeta table = new IndexedLogsMeta();
    table.setVersion(1);
    table.setUser(upload.owner());
    table.setNodeId(upload.node());
    table.setCompressName(upload.compression());
    table.setAcls(new HashMap<>(Map.of(ApplicationAccessType.VIEW_APP, upload.viewers())));
    table.addLogMeta(cycle);
    return table;
  }
}
