package dev.bobbin.cli.client;

import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;

/** Turns a file's bytes, which arrive in any pieces, into lines. */
final class LineSplitter {
  /** A longer line is passed on in parts, so that a file without line feeds cannot fill memory. */
  static final int MAX_LINE_BYTES = 1 << 20;

  private final Consumer<byte[]> lines;
  private ByteArrayOutputStream open = new ByteArrayOutputStream(0);

  LineSplitter(Consumer<byte[]> lines) {
    this.lines = lines;
  }

  void add(byte[] bytes) {
    int start = 0;
    for (int i = 0; i < bytes.length; i++) {
      boolean lineFeed = bytes[i] == '\n';
      if (lineFeed || open.size() + i - start == MAX_LINE_BYTES) {
        open.write(bytes, start, i - start);
        emit();
        start = lineFeed ? i + 1 : i;
      }
    }
    open.write(bytes, start, bytes.length - start);
  }

  /** Passes on a last line that has no line feed. */
  void end() {
    if (open.size() > 0) {
      emit();
    }
  }

  private void emit() {
    lines.accept(open.toByteArray());
    open = new ByteArrayOutputStream(0);
  }
}
