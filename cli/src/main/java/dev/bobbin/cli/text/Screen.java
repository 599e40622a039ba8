package dev.bobbin.cli.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.function.Consumer;

/** A command's two streams, with a progress line that stays below them on a terminal. */
public final class Screen {
  private static final String ERASE_LINE = "\r\033[K";

  private final PrintStream out = buffered(FileDescriptor.out);
  private final PrintStream err = buffered(FileDescriptor.err);

  /** The start script says so: Java cannot tell whether stderr alone is a terminal. */
  private final boolean terminal = Boolean.getBoolean("bobbin.terminal");

  private PrintStream last = out;
  private boolean progressShown;

  /**
   * Prints lines to stdout after a prefix. They are a program's own output, and stay as they are.
   */
  public Consumer<byte[]> out(String prefix) {
    return lines(out, prefix);
  }

  public Consumer<byte[]> err(String prefix) {
    return lines(err, prefix);
  }

  /** Tells the user something, on stderr. */
  public void note(String text) {
    err("bobbin: ").accept(Printable.lines(text).getBytes(UTF_8));
    flush();
  }

  /** Shows the text, on a terminal only, until something else is printed. */
  public void progress(String text) {
    if (terminal) {
      out.flush();
      // With wrapping off, a narrow window cuts the line, and it can still be erased.
      err.print(ERASE_LINE + "\033[?7l" + Printable.line(text) + "\033[?7h");
      err.flush();
      progressShown = true;
    }
  }

  public void endProgress() {
    if (progressShown) {
      err.print(ERASE_LINE);
      err.flush();
      progressShown = false;
    }
  }

  public void flush() {
    last.flush();
  }

  /** Whether stdout takes no more, as when {@code head} has seen enough. */
  public boolean isClosed() {
    return out.checkError();
  }

  private Consumer<byte[]> lines(PrintStream stream, String prefix) {
    byte[] start = Printable.line(prefix).getBytes(UTF_8);
    return line -> {
      endProgress();
      // Both streams may go to one place, where their lines must not be cut into each other.
      if (!stream.equals(last)) {
        last.flush();
        last = stream;
      }
      stream.writeBytes(start);
      stream.writeBytes(line);
      stream.write('\n');
    };
  }

  private static PrintStream buffered(FileDescriptor descriptor) {
    return new PrintStream(
        new BufferedOutputStream(new FileOutputStream(descriptor), 1 << 16), false, UTF_8);
  }
}
