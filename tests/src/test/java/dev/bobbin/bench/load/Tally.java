package dev.bobbin.bench.load;

/** What has happened since it was last taken. */
final class Tally {
  long completed;
  long jobs;
  long preferring;
  long nodeLocal;
  private long slowestCallMs;
  private long slowestAllocateMs;
  private long since = System.nanoTime();

  void callTook(long ms) {
    slowestCallMs = Math.max(slowestCallMs, ms);
  }

  void allocateTook(long ms) {
    callTook(ms);
    slowestAllocateMs = Math.max(slowestAllocateMs, ms);
  }

  Generator.Window take() {
    Generator.Window window =
        new Generator.Window(
            completed,
            jobs,
            (System.nanoTime() - since) / 1e9,
            (double) nodeLocal / Math.max(1, preferring),
            slowestCallMs,
            slowestAllocateMs);
    completed = jobs = preferring = nodeLocal = slowestCallMs = slowestAllocateMs = 0;
    since = System.nanoTime();
    return window;
  }
}
