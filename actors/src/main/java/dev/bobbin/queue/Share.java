package dev.bobbin.queue;

import dev.bobbin.model.Resources;
import java.util.List;
import java.util.stream.IntStream;

/** A queue's part of its parent: a percentage, a weight, or an absolute amount. */
public record Share(Kind kind, double value, Resources amount) {
  public static final Share ALL = percent(100);

  /** How the part is given. */
  public enum Kind {
    PERCENT,
    WEIGHT,
    ABSOLUTE
  }

  public static Share percent(double value) {
    return new Share(Kind.PERCENT, value, Resources.NONE);
  }

  public static Share weight(double value) {
    return new Share(Kind.WEIGHT, value, Resources.NONE);
  }

  public static Share absolute(Resources amount) {
    return new Share(Kind.ABSOLUTE, 0, amount);
  }

  /** This share as an upper limit. A resource that an absolute limit omits is not limited. */
  public Resources limitWithin(Resources parent) {
    return kind == Kind.ABSOLUTE
        ? amount.combine(parent, (own, all) -> own == 0 ? all : Math.min(own, all))
        : parent.times(value / 100);
  }

  /** Divides a parent's guarantee: absolute amounts first, then percentages, then weights. */
  public static List<Resources> divide(Resources parent, List<Share> shares) {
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

  private Resources fixedPartOf(Resources parent) {
    return switch (kind) {
      case WEIGHT -> Resources.NONE;
      case PERCENT -> parent.times(value / 100);
      // What the amount omits is guaranteed in proportion to the rest.
      case ABSOLUTE ->
          amount.combine(
              parent.times(amount.shareOf(parent)), (own, implied) -> own == 0 ? implied : own);
    };
  }
}
