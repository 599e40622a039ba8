package dev.bobbin.history;

import dev.bobbin.demand.Allocation;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Use;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A container, from its grant to its end or to the end of a walk.
 *
 * @param spans its sizes in turn
 * @param exit null while it runs
 * @param use null if nothing was measured
 * @param task its index in a job of {@code bobbin run}; otherwise -1
 * @param late its attempt had ended first
 */
public record Life(
    Allocation allocation,
    List<Span> spans,
    @Nullable Exit exit,
    @Nullable Use use,
    int task,
    boolean late) {
  public record Span(Resources size, long from, long to) {}

  public long since() {
    return spans.get(0).from();
  }

  public long until() {
    return spans.get(spans.size() - 1).to();
  }

  public Resources size() {
    return allocation.grant().size();
  }

  public boolean wasPreempted() {
    return exit != null && exit.status() == Exit.PREEMPTED;
  }

  /** Whether its node was lost under it. */
  public boolean wasLost() {
    return exit != null && exit.status() == Exit.ABORTED && exit.diagnostics().contains(" lost");
  }

  /** Whether it went wrong, and was not stopped on purpose or swept up in its application's end. */
  public boolean failed() {
    return exit != null
        && (!late || allocation.master())
        && switch (exit.status()) {
          case 0,
              Exit.PREEMPTED,
              Exit.KILLED_BY_MASTER,
              Exit.KILLED_BY_MANAGER,
              Exit.APPLICATION_ENDED ->
              false;
          case Exit.ABORTED -> wasLost();
          default -> true;
        };
  }
}
