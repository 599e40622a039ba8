package dev.bobbin.history;

import dev.bobbin.demand.Allocation;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Use;
import dev.bobbin.model.Words;
import dev.bobbin.protocol.AppView;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Sets what an application's containers used against what they had. */
public final class Sizes implements Walk.Listener {
  /** A run's peak is not the highest that there will be. */
  private static final double MARGIN = 1.2;

  private record Group(Role role, Resources size) {}

  private static final class Sum {
    long containers;
    long peakKb;
    long peakCpu = -1;
    double kbMs;
    double ms;
    double cpuMs;
    double msWithCpu;
    boolean killed;
  }

  private final String type;
  private final Policy policy;
  private final Map<Group, Sum> groups = new LinkedHashMap<>();

  public Sizes(AppView app, Policy policy) {
    type = app.submission().type();
    this.policy = policy;
  }

  @Override
  public void life(Life life) {
    Use use = life.use();
    if (use == null || use.peakKb() < 0) {
      return;
    }
    Sum sum =
        groups.computeIfAbsent(
            new Group(Role.of(type, life.allocation()), life.size()), unused -> new Sum());
    double ms = Math.max(1, life.until() - life.since());
    sum.containers++;
    sum.peakKb = Math.max(sum.peakKb, use.peakKb());
    sum.peakCpu = Math.max(sum.peakCpu, use.peakCpu());
    sum.kbMs += use.meanKb() * ms;
    sum.ms += ms;
    sum.cpuMs += Math.max(0, use.meanCpu()) * ms;
    sum.msWithCpu += use.meanCpu() < 0 ? 0 : ms;
    sum.killed |= life.exit() != null && life.exit().status() == Exit.OVER_MEMORY;
  }

  /** The size that containers like this one needed. It is never more than they had. */
  public Resources needed(Allocation container) {
    Resources size = container.grant().size();
    Sum sum = groups.get(new Group(Role.of(type, container), size));
    return sum == null ? size : new Resources(neededMb(sum, size), size.vcores(), size.named());
  }

  /** Those that held most come first. */
  List<Review.Fit> fits() {
    return groups.entrySet().stream()
        .sorted(
            Comparator.comparingDouble(
                entry -> -entry.getValue().ms * entry.getKey().size().memoryMb()))
        .map(entry -> fit(entry.getKey(), entry.getValue()))
        .toList();
  }

  private long neededMb(Sum sum, Resources size) {
    return sum.killed
        ? size.memoryMb()
        : Math.min(
            size.memoryMb(),
            policy
                .roundUp(Resources.of((long) Math.ceil(sum.peakKb * MARGIN / 1024), 1))
                .memoryMb());
  }

  private Review.Fit fit(Group group, Sum sum) {
    Resources size = group.size();
    long peakMb = Math.round(sum.peakKb / 1024.0);
    long meanMb = Math.round(sum.kbMs / sum.ms / 1024);
    double peakCores = sum.peakCpu < 0 ? -1 : sum.peakCpu / 100.0;
    double meanCores = sum.msWithCpu == 0 ? -1 : Math.round(sum.cpuMs / sum.msWithCpu) / 100.0;
    long neededMb = neededMb(sum, size);
    String advice = neededMb < size.memoryMb() ? group.role().advice(neededMb) : "";
    String text =
        "%s of %s: peak %s, mean %s%s.%s"
            .formatted(
                Words.count(sum.containers, group.role().name()),
                size,
                Words.memory(peakMb),
                Words.memory(meanMb),
                meanCores < 0
                    ? ""
                    : String.format(
                        Locale.ROOT, "; peak %.1f cores, mean %.1f", peakCores, meanCores),
                neededMb == size.memoryMb()
                    ? ""
                    : " %s would do%s."
                        .formatted(Words.memory(neededMb), advice.isEmpty() ? "" : ": " + advice));
    return new Review.Fit(
        group.role().name(),
        sum.containers,
        size.memoryMb(),
        size.vcores(),
        peakMb,
        meanMb,
        peakCores,
        meanCores,
        neededMb,
        advice,
        text);
  }
}
