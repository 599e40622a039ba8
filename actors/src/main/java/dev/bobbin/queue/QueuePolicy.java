package dev.bobbin.queue;

import dev.bobbin.model.Acl;
import dev.bobbin.model.Caller;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whom a queue favours.
 *
 * @param priority among siblings that are on the same side of their guarantees, the highest goes
 *     first
 * @param maxRunning how many applications in and below it may have a master at once
 * @param userWeights multiply those users' limits
 * @param rights who may have which priority; empty if anybody may have any
 * @param starvation null if it preempts as soon as it is owed room
 * @param rivalry null unless its applications preempt each other
 */
public record QueuePolicy(
    int priority,
    int maxRunning,
    Map<String, Double> userWeights,
    List<PriorityRight> rights,
    @Nullable Starvation starvation,
    @Nullable Rivalry rivalry) {
  public static final QueuePolicy DEFAULT =
      new QueuePolicy(0, Integer.MAX_VALUE, Map.of(), List.of(), null, null);

  /** {@code usual} is for their submissions that give no priority. */
  public record PriorityRight(Acl who, int most, @Nullable Integer usual) {}

  /**
   * How long a queue must starve before it preempts, each {@link Time#NEVER} if it never does.
   *
   * @param threshold the fraction of its guarantee below which {@code belowShareMs} counts
   */
  public record Starvation(long belowLeastMs, long belowShareMs, double threshold) {}

  /**
   * How the applications of one queue take containers from each other.
   *
   * @param priorityFirst a higher priority takes them too, and not only a user who lacks their part
   * @param threshold the fraction of its guarantee that the queue must be using
   */
  public record Rivalry(boolean priorityFirst, double threshold) {}

  public double weightOf(String user) {
    return userWeights.isEmpty() ? 1 : userWeights.getOrDefault(user, 1.0);
  }

  public boolean allows(Caller caller, int applicationPriority) {
    return rights.isEmpty()
        || caller.administrator()
        || rights.stream()
            .anyMatch(right -> applicationPriority <= right.most && right.who.allows(caller));
  }

  public Optional<Integer> usualPriority(Caller caller) {
    Caller plain = new Caller(caller.user(), caller.groups(), false);
    return rights.stream()
        .filter(right -> right.who.allows(plain))
        .min(Comparator.comparingInt(PriorityRight::most))
        .map(PriorityRight::usual);
  }
}
