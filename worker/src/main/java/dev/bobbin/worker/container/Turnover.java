package dev.bobbin.worker.container;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.bobbin.worker.store.ContainerEnd;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;

/** How many containers this worker has had since it started, and how they ended. */
public final class Turnover {
  /** A killed container was stopped, and did not fail by itself. */
  public enum Fate {
    SUCCEEDED,
    FAILED,
    KILLED
  }

  private final AtomicLong started = new AtomicLong();
  private final Multiset<Fate> ended = ConcurrentHashMultiset.create();

  public long started() {
    return started.get();
  }

  public int ended(Fate fate) {
    return ended.count(fate);
  }

  void countStart() {
    started.incrementAndGet();
  }

  void countEnd(ContainerEnd end) {
    int code = end.exitCode();
    boolean failed =
        code > 0 || code == ContainerExitStatus.INVALID || code == ContainerExitStatus.DISKS_FAILED;
    ended.add(code == 0 ? Fate.SUCCEEDED : failed ? Fate.FAILED : Fate.KILLED);
  }
}
