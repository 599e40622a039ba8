package dev.bobbin.demand;

import static java.util.Objects.requireNonNull;

import dev.bobbin.engine.Agenda;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Where a request may be served at one moment, nearest first. */
public final class Expansion {
  /** The places that could ever serve the request. Nothing waits for any other. */
  public interface Geography {
    boolean hasHost(String host);

    boolean hasRack(String rack);
  }

  /** The rows of one rack. */
  private static final class Rack {
    final Map<String, Row> hosts = new LinkedHashMap<>();
    @Nullable Row sent;
    long hostTotal;
  }

  private final List<Choice> choices = new ArrayList<>();
  private final List<Choice> onRacks = new ArrayList<>();
  private final List<Choice> anywhere = new ArrayList<>();
  private final Map<String, Long> boundToHosts = new HashMap<>();
  private final Map<String, Row> rows;
  private final @Nullable Row any;
  private final Geography geography;
  private final long waitMs;
  private final long now;
  private long boundToRacks;
  private long widensAt = Time.NEVER;

  public Expansion(Request request, Geography geography, long waitMs, long now) {
    rows = request.rows();
    this.any = rows.get(Ask.ANY);
    this.geography = geography;
    this.waitMs = waitMs;
    this.now = now;
    if (any != null && any.count() == 0) {
      return;
    }
    if (any == null || rows.size() > 1) {
      rows.forEach(
          (name, row) -> {
            Choice choice = onHost(rows, name, row, geography);
            if (choice != null) {
              choices.add(choice);
            }
          });
      byRack(rows).forEach(this::offerRack);
      choices.addAll(onRacks);
      anywhere.sort(
          Comparator.comparingLong(choice -> requireNonNull(rows.get(choice.row())).since()));
      Set<Resources> sizes = new HashSet<>();
      anywhere.stream().filter(choice -> sizes.add(choice.size())).forEachOrdered(choices::add);
    }
    if (any != null && any.relaxed() && any.count() > boundToRacks) {
      choices.add(new Choice(Locality.ANY, Ask.ANY, Ask.ANY, any.size()));
    }
  }

  /** The choice that a row gives if it names a host, whatever the other rows' waits. */
  public static @Nullable Choice onHost(
      Map<String, Row> rows, String name, Row row, Geography geography) {
    if (row.count() == 0 || !Ask.isHost(name)) {
      return null;
    }
    Row any = rows.get(Ask.ANY);
    Row rack = rows.get(row.rack());
    return (any == null || any.count() > 0)
            && (rack == null || rack.count() > 0)
            && geography.hasHost(name)
        ? new Choice(Locality.HOST, name, name, (any == null ? row : any).size())
        : null;
  }

  /**
   * Whether one of its choices certainly still holds, after grants to the request. Those only
   * lessen what is bound to hosts and racks, so the old bounds are safe.
   */
  public boolean stillOffers(Choice choice) {
    Row row = rows.get(choice.row());
    Row all = rows.get(Ask.ANY);
    if (row == null || all == null || all.count() == 0) {
      return false;
    }
    return switch (choice.locality()) {
      case HOST -> onHost(rows, choice.row(), row, geography) != null;
      case RACK -> row.count() > boundToHosts.getOrDefault(choice.place(), 0L);
      case ANY -> all.count() > boundToRacks;
    };
  }

  public List<Choice> choices() {
    return choices;
  }

  /** When a wait for locality next ends, or {@link Agenda#NEVER}. */
  public long widensAt() {
    return widensAt;
  }

  private static Map<String, Rack> byRack(Map<String, Row> rows) {
    Map<String, Rack> racks = new TreeMap<>();
    rows.forEach(
        (name, row) -> {
          if (Ask.isRack(name)) {
            racks.computeIfAbsent(name, unused -> new Rack()).sent = row;
          } else if (Ask.isHost(name)) {
            Rack rack = racks.computeIfAbsent(row.rack(), unused -> new Rack());
            rack.hosts.put(name, row);
            rack.hostTotal += row.count();
          }
        });
    return racks;
  }

  private void offerRack(String name, Rack rack) {
    Row sent = rack.sent;
    long count =
        sent != null
            ? sent.count()
            : any != null ? Math.min(any.count(), rack.hostTotal) : rack.hostTotal;
    if (count == 0) {
      return;
    }
    boolean known = geography.hasRack(name);
    // Whether this rack's containers may ever leave their hosts, and then the rack.
    boolean leavesHosts =
        sent != null
            ? sent.relaxed() || (any == null && rack.hosts.isEmpty())
            : any == null || any.relaxed();
    boolean leavesRack = any != null ? any.relaxed() : sent == null || sent.relaxed();
    boolean hostsPay = any == null && sent == null;
    long rackWaitMs = known ? waitMs : 0;
    long onHosts = 0;
    long onRack =
        sent != null && leavesRack && isWaiting(sent, rackWaitMs)
            ? Math.max(0, count - rack.hostTotal)
            : 0;
    for (Map.Entry<String, Row> entry : rack.hosts.entrySet()) {
      Row host = entry.getValue();
      if (host.count() == 0) {
        continue;
      }
      boolean strict = any == null && !host.relaxed();
      long hostWaitMs = geography.hasHost(entry.getKey()) ? waitMs : 0;
      if (strict || !leavesHosts || isWaiting(host, hostWaitMs)) {
        onHosts += host.count();
      } else if (hostsPay && known) {
        offerOnce(new Choice(Locality.RACK, name, entry.getKey(), host.size()));
      }
      if (strict || !leavesRack || isWaiting(host, hostWaitMs + rackWaitMs)) {
        onRack += host.count();
      } else if (hostsPay) {
        anywhere.add(new Choice(Locality.ANY, Ask.ANY, entry.getKey(), host.size()));
      }
    }
    boundToHosts.put(name, onHosts);
    Row source = any != null ? any : sent;
    if (source != null && known && leavesHosts && count > onHosts) {
      onRacks.add(new Choice(Locality.RACK, name, name, source.size()));
    }
    if (any == null && sent != null && leavesRack && count > onRack) {
      anywhere.add(new Choice(Locality.ANY, Ask.ANY, name, sent.size()));
    }
    boundToRacks += Math.min(count, onRack);
  }

  /** A later host of the same rack and size could only go where the oldest one can. */
  private void offerOnce(Choice choice) {
    Choice last = onRacks.isEmpty() ? null : onRacks.get(onRacks.size() - 1);
    if (last == null
        || !last.place().equals(choice.place())
        || !last.size().equals(choice.size())) {
      onRacks.add(choice);
    }
  }

  private boolean isWaiting(Row row, long forMs) {
    // A row from further in the future than a wait lasts was stamped by a clock since set back.
    boolean waiting = forMs > 0 && now < row.since() + forMs && row.since() <= now + forMs;
    if (waiting) {
      widensAt = Math.min(widensAt, row.since() + forMs);
    }
    return waiting;
  }
}
