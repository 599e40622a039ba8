package dev.bobbin.simulation;

import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.AppId;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an application did, in a form that can be done again on another cluster.
 *
 * @param master null if it is unmanaged
 * @param startMs from the grant of its master to the registration
 * @param lingerMs from its outcome to its master's exit
 * @param writeMs how long a write to the journal took in its day. The room of a container that has
 *     ended is free only after one.
 * @param finish when it unregisters; null if it ended before it had a master
 * @param endedAt by the clock; for one that still runs, the end of the recording
 */
public record RecordedJob(
    AppId id,
    String user,
    QueuePosition position,
    Terms terms,
    long submittedAt,
    @Nullable Shape master,
    long startMs,
    long lingerMs,
    long writeMs,
    List<Shape> shapes,
    List<Batch> batches,
    @Nullable Cue finish,
    long endedAt,
    List<Move> moves) {
  /**
   * A kind of container.
   *
   * @param needed its size if it had been asked for by its peak
   * @param place the host or rack to which it is bound, or {@code *}
   */
  public record Shape(
      int priority,
      Resources size,
      Resources needed,
      String label,
      String place,
      String rack,
      Placing placing) {}

  /**
   * A master acts {@code delayMs} after the last of: its previous act, this many grants, and this
   * many completions.
   */
  public record Cue(int grants, int completions, long delayMs) {}

  /**
   * Containers of one shape that are asked for together.
   *
   * @param heldBackMs how long they wait for their preferred hosts before they take any node
   * @param runSeconds from the grant to the end of each that was granted
   * @param unmet the others
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and a day has millions.
  public record Batch(Cue cue, int shape, long heldBackMs, float[] runSeconds, List<Unmet> unmet) {}

  /** Containers that were wanted for this long, and never granted. */
  public record Unmet(int count, long forMs) {}

  public record Move(long at, QueuePosition position) {}
}
