package dev.bobbin.bench.load;

/** What has happened since the load began. */
final class Tally {
  long completed;
  long preferring;
  long nodeLocal;

  long slowestCallMs;

  void callTook(long ms) {
    slowestCallMs = Math.max(slowestCallMs, ms);
  }
}
