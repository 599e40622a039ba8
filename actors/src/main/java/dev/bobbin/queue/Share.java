package dev.bobbin.queue;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Resources;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A queue's part of its parent.
 *
 * @param amount for a weight, the least that it is guaranteed
 * @param parts for a vector, each resource's own share, with any amount in the place of memory
 */
public record Share(Kind kind, double value, Resources amount, Map<String, Share> parts) {
  public static final Share ALL = percent(100);

  /** How the part is given. Only a maximum can be a percentage of the cluster. */
  public enum Kind {
    PERCENT,
    WEIGHT,
    ABSOLUTE,
    VECTOR,
    OF_CLUSTER
  }

  /** Format 1 has no {@code parts}. */
  public Share {
    parts = parts == null || parts.isEmpty() ? Map.of() : new TreeMap<>(parts);
  }

  public static Share percent(double value) {
    return new Share(Kind.PERCENT, value, Resources.NONE, Map.of());
  }

  public static Share ofCluster(double percent) {
    return new Share(Kind.OF_CLUSTER, percent, Resources.NONE, Map.of());
  }

  public static Share weight(double value) {
    return weight(value, Resources.NONE);
  }

  public static Share weight(double value, Resources least) {
    return new Share(Kind.WEIGHT, value, least, Map.of());
  }

  public static Share absolute(Resources amount) {
    return new Share(Kind.ABSOLUTE, 0, amount, Map.of());
  }

  public static Share vector(Map<String, Share> parts) {
    return new Share(Kind.VECTOR, 0, Resources.NONE, parts);
  }

  /** This share as an upper limit. A resource that it omits is not limited. */
  public Resources limitWithin(Resources parent, Resources cluster) {
    return switch (kind) {
      case ABSOLUTE -> amount.combine(parent, (own, all) -> own == 0 ? all : Math.min(own, all));
      case PERCENT -> parent.times(value / 100);
      case OF_CLUSTER -> cluster.times(value / 100).min(parent);
      case WEIGHT -> parent;
      case VECTOR ->
          parent.each(
              (name, all) -> {
                Share part = parts.getOrDefault(name, ALL);
                return part.kind == Kind.ABSOLUTE
                    ? Math.min(all, part.amount.memoryMb())
                    : part.limitWithin(Resources.of(all, 0), alone(cluster, name)).memoryMb();
              });
    };
  }

  /** Divides a parent's guarantee: absolute amounts first, then percentages, then weights. */
  public static List<Resources> divide(Resources parent, List<Share> shares) {
    if (shares.stream().anyMatch(share -> share.kind == Kind.VECTOR || share.hasLeast())) {
      return divideEach(parent, shares);
    }
    List<Resources> fixed = shares.stream().map(share -> share.fixedPartOf(parent)).toList();
    Resources claimed = fixed.stream().reduce(Resources.NONE, Resources::plus);
    // A cluster that is smaller than the absolute amounts shrinks them all alike.
    double scale = 1 / Math.max(1, (double) claimed.memoryMb() / Math.max(1, parent.memoryMb()));
    Resources rest = parent.beyond(claimed);
    double weights =
        shares.stream().filter(share -> share.kind == Kind.WEIGHT).mapToDouble(Share::value).sum();
    return IntStream.range(0, shares.size())
        .mapToObj(
            i ->
                shares.get(i).kind == Kind.WEIGHT && weights > 0
                    ? rest.times(shares.get(i).value / weights)
                    : fixed.get(i).times(scale).min(parent))
        .toList();
  }

  /** Its share of one resource, with any amount in the place of memory. */
  public Share of(String resource) {
    if (kind != Kind.VECTOR) {
      return new Share(kind, value, alone(amount, resource), parts);
    }
    Share memory = parts.getOrDefault(Resources.MEMORY, percent(0));
    return parts.getOrDefault(resource, memory.kind == Kind.ABSOLUTE ? percent(0) : memory);
  }

  private static List<Resources> divideEach(Resources parent, List<Share> shares) {
    Map<String, List<Resources>> byResource = new HashMap<>();
    for (String name : parent.byName().keySet()) {
      byResource.put(
          name,
          withLeast(alone(parent, name), shares.stream().map(share -> share.of(name)).toList()));
    }
    return IntStream.range(0, shares.size())
        .mapToObj(
            i -> parent.each((name, all) -> requireNonNull(byResource.get(name)).get(i).memoryMb()))
        .toList();
  }

  /** A weight that would get less than its least gets that, and the others divide what is left. */
  private static List<Resources> withLeast(Resources parent, List<Share> shares) {
    List<Share> plain =
        shares.stream()
            .map(share -> share.hasLeast() ? weight(share.value) : share)
            .collect(Collectors.toCollection(ArrayList::new));
    while (true) {
      List<Resources> parts = divide(parent, plain);
      int[] lacking =
          IntStream.range(0, shares.size())
              .filter(
                  i ->
                      plain.get(i).kind == Kind.WEIGHT
                          && !shares.get(i).amount.fitsIn(parts.get(i)))
              .toArray();
      if (lacking.length == 0) {
        return parts;
      }
      Arrays.stream(lacking).forEach(i -> plain.set(i, absolute(shares.get(i).amount)));
    }
  }

  private boolean hasLeast() {
    return kind == Kind.WEIGHT && !amount.equals(Resources.NONE);
  }

  private static Resources alone(Resources amounts, String resource) {
    return Resources.of(amounts.byName().getOrDefault(resource, 0L), 0);
  }

  private Resources fixedPartOf(Resources parent) {
    return switch (kind) {
      case WEIGHT, VECTOR, OF_CLUSTER -> Resources.NONE;
      case PERCENT -> parent.times(value / 100);
      // What the amount omits is guaranteed in proportion to the rest.
      case ABSOLUTE ->
          amount.combine(
              parent.times(amount.shareOf(parent)), (own, implied) -> own == 0 ? implied : own);
    };
  }
}
