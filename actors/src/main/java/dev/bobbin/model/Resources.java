package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.LongBinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An amount of memory, vcores and named countable resources such as GPUs. */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"memoryMb", "vcores", "named"})
public record Resources(long memoryMb, long vcores, Map<String, Long> named) {
  public static final String MEMORY = "memory-mb";
  public static final String VCORES = "vcores";
  public static final String GPU = "yarn.io/gpu";
  public static final Resources NONE = of(0, 0);

  public Resources {
    if (!named.isEmpty()) {
      TreeMap<String, Long> present = new TreeMap<>(named);
      present.values().removeIf(amount -> amount == 0);
      named = Collections.unmodifiableMap(present);
    }
  }

  public static Resources of(long memoryMb, long vcores) {
    return new Resources(memoryMb, vcores, Map.of());
  }

  public static Resources sum(Stream<Resources> amounts) {
    return amounts.reduce(NONE, Resources::plus);
  }

  public Resources plus(Resources other) {
    return isPlain(other)
        ? of(memoryMb + other.memoryMb, vcores + other.vcores)
        : combine(other, Long::sum);
  }

  public Resources minus(Resources other) {
    return isPlain(other)
        ? of(memoryMb - other.memoryMb, vcores - other.vcores)
        : combine(other, (a, b) -> a - b);
  }

  public Resources min(Resources other) {
    return combine(other, Math::min);
  }

  public Resources max(Resources other) {
    return combine(other, Math::max);
  }

  /** By how much this exceeds {@code other}, in each resource where it does. */
  public Resources beyond(Resources other) {
    return isPlain(other)
        ? of(Math.max(0, memoryMb - other.memoryMb), Math.max(0, vcores - other.vcores))
        : combine(other, (a, b) -> Math.max(0, a - b));
  }

  /** Rounds up, so that a share of a few vcores or GPUs is not nothing. */
  public Resources times(double factor) {
    return combine(NONE, (a, unused) -> (long) Math.ceil(a * factor - 1e-6));
  }

  public boolean fitsIn(Resources room) {
    if (memoryMb > room.memoryMb || vcores > room.vcores) {
      return false;
    }
    if (named.isEmpty()) {
      return true;
    }

    for (Map.Entry<String, Long> entry : named.entrySet()) {
      if (entry.getValue() > room.amountOf(entry.getKey())) {
        return false;
      }
    }
    return true;
  }

  /** The largest fraction of {@code whole} that this takes in any one resource. Always finite. */
  public double shareOf(Resources whole) {
    double share = Math.max(fraction(memoryMb, whole.memoryMb), fraction(vcores, whole.vcores));
    if (named.isEmpty()) {
      return share;
    }

    for (Map.Entry<String, Long> entry : named.entrySet()) {
      share = Math.max(share, fraction(entry.getValue(), whole.amountOf(entry.getKey())));
    }
    return share;
  }

  public long amountOf(String name) {
    return named.getOrDefault(name, 0L);
  }

  /** Every resource under YARN's name for it. */
  public Map<String, Long> byName() {
    Map<String, Long> all = new TreeMap<>(named);
    all.put(MEMORY, memoryMb);
    all.put(VCORES, vcores);
    return all;
  }

  /** From amounts under YARN's names. */
  public static Resources byName(Map<String, Long> amounts) {
    Map<String, Long> named = new HashMap<>(amounts);
    named.keySet().removeAll(List.of(MEMORY, VCORES));
    return new Resources(amounts.getOrDefault(MEMORY, 0L), amounts.getOrDefault(VCORES, 0L), named);
  }

  /** Replaces each amount, given with its name. */
  public Resources each(BiFunction<String, Long, Long> change) {
    Map<String, Long> amounts = byName();
    amounts.replaceAll(change);
    return byName(amounts);
  }

  public Resources withVcores(long changed) {
    return new Resources(memoryMb, changed, named);
  }

  /** Applies the operator to each resource in turn. */
  public Resources combine(Resources other, LongBinaryOperator operator) {
    Map<String, Long> combined = Map.of();
    if (!named.isEmpty() || !other.named.isEmpty()) {
      combined = new HashMap<>(named);
      combined.putAll(other.named);
      combined.replaceAll(
          (name, unused) -> operator.applyAsLong(amountOf(name), other.amountOf(name)));
    }
    return new Resources(
        operator.applyAsLong(memoryMb, other.memoryMb),
        operator.applyAsLong(vcores, other.vcores),
        combined);
  }

  @Override
  public String toString() {
    StringJoiner parts = new StringJoiner(", ").setEmptyValue("nothing");
    if (memoryMb != 0) {
      parts.add(memoryMb % 1024 == 0 ? memoryMb / 1024 + " GB" : memoryMb + " MB");
    }
    if (vcores != 0) {
      parts.add(vcores + (vcores == 1 ? " vcore" : " vcores"));
    }
    named.forEach((name, amount) -> parts.add(amount + " " + name));
    return parts.toString();
  }

  /** Most amounts are, and every grant adds up several. */
  private boolean isPlain(Resources other) {
    return named.isEmpty() && other.named.isEmpty();
  }

  private static double fraction(long part, long whole) {
    return whole <= 0 ? 0 : (double) part / whole;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Resources that
            && memoryMb == that.memoryMb
            && vcores == that.vcores
            && (isPlain(that) || named.equals(that.named)));
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(31 * memoryMb + vcores) + (named.isEmpty() ? 0 : named.hashCode());
  }
}
