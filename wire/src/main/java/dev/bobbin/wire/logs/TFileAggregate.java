package dev.bobbin.wire.logs;

import com.google.common.io.ByteStreams;
import com.google.common.io.Closer;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.file.tfile.MetaBlockDoesNotExist;
import org.apache.hadoop.io.file.tfile.TFile;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;

/** YARN's TFile format. The index is a block of its own. */
final class TFileAggregate implements AggregateFile {
  private static final String INDEX_BLOCK = "bobbin.index";
  private static final int BLOCK_BYTES = 256 << 10;

  /** The version, the access lists and the owner come before the containers. */
  private static final int HEADER_RECORDS = 3;

  private interface Value {
    void writeTo(DataOutputStream out) throws IOException;
  }

  private final Closer closer = Closer.create();
  private final TFile.Reader reader;

  TFileAggregate(FSDataInputStream in, long length, Configuration conf) throws IOException {
    closer.register(in);
    reader = closer.register(new TFile.Reader(in, length, conf));
  }

  static void write(FSDataOutputStream target, Configuration conf, Upload upload)
      throws IOException {
    try (TFile.Writer writer =
        new TFile.Writer(target, BLOCK_BYTES, upload.compression(), null, conf)) {
      append(writer, "VERSION", out -> out.writeInt(1));
      append(
          writer,
          "APPLICATION_ACL",
          out -> {
            out.writeUTF(ApplicationAccessType.VIEW_APP.name());
            out.writeUTF(upload.viewers());
          });
      append(writer, "APPLICATION_OWNER", out -> out.writeUTF(upload.owner()));
      for (ContainerLogs container : upload.index().containers()) {
        append(
            writer,
            container.id(),
            out -> {
              for (ContainerLogs.LogFile file : container.files()) {
                out.writeUTF(file.originalName());
                out.writeUTF(Long.toString(file.size()));
                upload.content().copy(container.id(), file, out);
              }
            });
      }
      try (DataOutputStream out = writer.prepareMetaBlock(INDEX_BLOCK)) {
        out.write(upload.index().bytes());
      }
    }
  }

  @Override
  public Index index() throws IOException {
    try (DataInputStream block = reader.getMetaBlock(INDEX_BLOCK)) {
      return Index.read(block);
    } catch (MetaBlockDoesNotExist e) {
      throw new IOException(RemoteLogs.BY_STOCK);
    }
  }

  @Override
  public Log open(int place, String container, int file, String name) throws IOException {
    long record = (long) HEADER_RECORDS + place;
    TFile.Reader.Scanner scanner =
        closer.register(reader.createScannerByRecordNum(record, record + 1));
    if (!scanner.entry().getKeyStream().readUTF().equals(container)) {
      throw new IOException(RemoteLogs.REPLACED);
    }
    DataInputStream files = scanner.entry().getValueStream();
    for (int passed = 0; ; passed++) {
      String stored = files.readUTF();
      long size = Long.parseLong(files.readUTF());
      if (passed == file) {
        if (!stored.equals(new ContainerLogs.LogFile(name, size).originalName())) {
          throw new IOException(RemoteLogs.REPLACED);
        }
        return new Log(files, size);
      }
      ByteStreams.skipFully(files, size);
    }
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }

  private static void append(TFile.Writer writer, String key, Value value) throws IOException {
    try (DataOutputStream out = writer.prepareAppendKey(-1)) {
      out.writeUTF(key);
    }
    try (DataOutputStream out = writer.prepareAppendValue(-1)) {
      value.writeTo(out);
    }
  }
}
