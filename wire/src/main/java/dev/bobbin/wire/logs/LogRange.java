package dev.bobbin.wire.logs;

import com.google.common.io.ByteStreams;
import com.google.common.primitives.Longs;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;

/** The part of a log that a request wants. A negative start counts from the end. */
public record LogRange(long start, long size) {
  /** A negative size without a start also counts from the end, as in YARN. */
  public static LogRange of(Context context) {
    long size = number(context, "size", Long.MAX_VALUE);
    return new LogRange(
        number(context, "start", Math.min(size, 0)), size < 0 ? Long.MAX_VALUE : size);
  }

  /** The same bytes of a file of this length, with a start and a size that lie inside it. */
  public LogRange within(long length) {
    long from = start < 0 ? Math.max(0, length + start) : Math.min(start, length);
    return new LogRange(from, Math.min(size, length - from));
  }

  /** The length is declared first, so that a reader notices when the bytes stop short. */
  public static void send(Context context, InputStream bytes, long length) throws IOException {
    context.contentType("text/plain; charset=utf-8");
    context.res().setContentLengthLong(length);
    ByteStreams.limit(bytes, length).transferTo(context.res().getOutputStream());
  }

  private static long number(Context context, String name, long fallback) {
    String text = context.queryParam(name);
    Long value = text == null ? Long.valueOf(fallback) : Longs.tryParse(text);
    if (value == null) {
      throw new BadRequestResponse(
          "\"%s\" is not a number of bytes, as %s must be.".formatted(text, name));
    }
    return value;
  }
}
