package dev.bobbin.worker.exec;

import dev.bobbin.wire.Exec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * One command of {@code bobbin exec}. A side that does not read holds up the other, so little is
 * kept.
 */
final class Session {
  private static final int QUEUED_CHUNKS = 16;
  private static final int READ_BYTES = 64 << 10;
  private static final long WAIT_MS = 1000;

  private record Chunk(boolean error, ByteString bytes) {}

  final ContainerId container;
  private final Process process;
  private final BlockingQueue<Chunk> output = new ArrayBlockingQueue<>(QUEUED_CHUNKS);
  private final BlockingQueue<byte[]> input = new ArrayBlockingQueue<>(2);
  private final List<Future<?>> pumps;
  private final AtomicInteger openStreams = new AtomicInteger(2);
  private volatile long usedAt = System.nanoTime();

  Session(ContainerId container, Process process, ExecutorService threads) {
    this.container = container;
    this.process = process;
    pumps =
        List.of(
            threads.submit(() -> read(process.getInputStream(), false)),
            threads.submit(() -> read(process.getErrorStream(), true)),
            threads.submit(this::write));
  }

  /** An empty chunk ends the input. */
  Exec.Output send(byte[] bytes) throws InterruptedException {
    return new Exec.Output(input.offer(bytes, WAIT_MS, TimeUnit.MILLISECONDS), "", "", null);
  }

  Exec.Output receive() throws InterruptedException {
    usedAt = System.nanoTime();
    List<Chunk> chunks = new ArrayList<>();
    Optional.ofNullable(output.poll(openStreams.get() == 0 ? 0 : WAIT_MS, TimeUnit.MILLISECONDS))
        .ifPresent(chunks::add);
    boolean allQueued = openStreams.get() == 0;
    output.drainTo(chunks);
    // What it has left running may hold a stream open.
    boolean over =
        allQueued
            ? process.waitFor(WAIT_MS, TimeUnit.MILLISECONDS)
            : chunks.isEmpty() && !process.isAlive();
    return new Exec.Output(
        true,
        text(chunks, false),
        text(chunks, true),
        over && output.isEmpty() ? process.exitValue() : null);
  }

  Duration idleFor() {
    return Duration.ofNanos(System.nanoTime() - usedAt);
  }

  void close() {
    process.descendants().toList().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
    pumps.forEach(pump -> pump.cancel(true));
  }

  private void read(InputStream stream, boolean error) {
    try {
      byte[] buffer = new byte[READ_BYTES];
      for (int length; (length = stream.read(buffer)) >= 0; ) {
        output.put(new Chunk(error, ByteString.copyFrom(buffer, 0, length)));
      }
    } catch (IOException | InterruptedException closed) {
      // The session is over.
    } finally {
      openStreams.decrementAndGet();
      // It wakes the reader. If there is no room, the reader is not waiting.
      output.offer(new Chunk(error, ByteString.EMPTY));
    }
  }

  private void write() {
    try {
      for (byte[] bytes = input.take(); bytes.length > 0; bytes = input.take()) {
        try {
          process.getOutputStream().write(bytes);
          process.getOutputStream().flush();
        } catch (IOException unwanted) {
          // The command has closed its input.
        }
      }
      process.getOutputStream().close();
    } catch (IOException | InterruptedException closed) {
      // The session is over.
    }
  }

  private static String text(List<Chunk> chunks, boolean error) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    chunks.stream()
        .filter(chunk -> chunk.error() == error)
        .forEach(chunk -> bytes.writeBytes(chunk.bytes().toByteArray()));
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
