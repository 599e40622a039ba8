package dev.bobbin.whatif;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.AppId;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Words;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a what-if is to change.
 *
 * @param since 0, with an application, for its own time
 * @param until 0 for now
 * @param queues null for the recorded ones
 * @param shares new percentages of their parents, by queue
 * @param nodes a number, or a change such as {@code +5} or {@code -20%}; empty for none
 * @param app null unless the answer is for this one
 * @param maxWaitMs null unless the fewest nodes are sought that keep the 95th percentile to it
 */
public record Question(
    long since,
    long until,
    @Nullable Queues queues,
    Map<String, Double> shares,
    String nodes,
    boolean rightSize,
    @Nullable AppId app,
    @Nullable Long maxWaitMs) {
  static final int MAX_NODES = 50_000;
  private static final Pattern NODES = Pattern.compile("([+-]?)(\\d{1,5})(%?)");

  /** Throws {@link IllegalArgumentException} with what is wrong. */
  public Question {
    until = until == 0 ? Long.MAX_VALUE : until;
    shares = requireNonNullElse(shares, Map.of());
    nodes = requireNonNullElse(nodes, "").strip();
    if (!nodes.isEmpty() && !NODES.matcher(nodes).matches()) {
      throw new IllegalArgumentException(
          "The nodes are \"%s\", but must be a number, or a change such as +5, -5 or +20%%."
              .formatted(nodes));
    }
    if (!nodes.isEmpty() && maxWaitMs != null) {
      throw new IllegalArgumentException(
          "Give a number of nodes, or ask for the fewest, but not both.");
    }
    if (since >= until) {
      throw new IllegalArgumentException("The period must start before it ends.");
    }
  }

  boolean changesAnything() {
    return queues != null
        || !shares.isEmpty()
        || !nodes.isEmpty()
        || rightSize
        || maxWaitMs != null;
  }

  int nodesInPlaceOf(int recorded) {
    Matcher given = NODES.matcher(nodes);
    if (!given.matches()) {
      return recorded;
    }
    long number = Long.parseLong(given.group(2));
    long amount = given.group(3).isEmpty() ? number : Math.round(recorded * number / 100.0);
    long count =
        given.group(1).isEmpty()
            ? amount
            : given.group(1).equals("+") ? recorded + amount : recorded - amount;
    if (count < 1 || count > MAX_NODES) {
      throw new IllegalArgumentException(
          "The cluster had %s, so %s would make %d. It must have from 1 to %d."
              .formatted(Words.count(recorded, "node"), nodes, count, MAX_NODES));
    }
    return (int) count;
  }

  /** Siblings divide the rest as they did the whole. */
  Queues withShares(Queues base) {
    Queue root = base.root();
    for (Map.Entry<String, Double> share : new TreeMap<>(shares).entrySet()) {
      List<Queue> named = base.named(share.getKey());
      double percent = requireNonNullElse(share.getValue(), -1.0);
      if (named.size() != 1
          || named.get(0).path().equals(Queue.ROOT)
          || !(percent >= 0 && percent <= 100)) {
        throw new IllegalArgumentException(
            "Cannot give \"%s\" %s%%. Name one queue below the root, and a share from 0 to 100."
                .formatted(share.getKey(), percent));
      }
      root = reshared(root, named.get(0).path(), percent);
    }
    return new Queues(
        root,
        base.rules(),
        base.rulesOverride(),
        base.userCaps(),
        base.memoryOnly(),
        base.fairForm());
  }

  private static Queue reshared(Queue parent, String path, double percent) {
    List<Queue> children = parent.children();
    int index = children.stream().map(Queue::path).toList().indexOf(path);
    if (index < 0) {
      return parent.copy(
          parent.path(),
          children.stream().map(child -> reshared(child, path, percent)).toList(),
          parent.growth());
    }
    List<Resources> parts =
        Share.divide(Resources.of(1L << 30, 1L << 20), Queue.sharesOf(children, ""));
    double others =
        (double) (Resources.sum(parts.stream()).memoryMb() - parts.get(index).memoryMb());
    return parent.copy(
        parent.path(),
        IntStream.range(0, children.size())
            .mapToObj(
                i ->
                    children
                        .get(i)
                        .with(
                            Share.percent(
                                i == index
                                    ? percent
                                    : (100 - percent)
                                        * (others == 0
                                            ? 1.0 / (children.size() - 1)
                                            : parts.get(i).memoryMb() / others))))
            .toList(),
        parent.growth());
  }
}
