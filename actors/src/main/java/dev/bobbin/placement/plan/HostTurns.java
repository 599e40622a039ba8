package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.Row;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The order in which a request's hosts are served. A task that names three hosts counts in the row
 * of each, so the rows want more than the request does. Emptying them one by one would give some
 * tasks three containers and others none, so each host gets its proportional part.
 */
final class HostTurns {
  /** A round can end at any grant, so no host gets far ahead of the others. */
  private static final int GRANTS_PER_PASS = 1000;

  private final Request request;
  private final Map<String, Row> rows;
  private final Deque<String> hosts = new ArrayDeque<>();
  private int leftInPass;
  private double share;

  /** The grants that are due, to the host whose turn it is or, if that has no room, to the next. */
  private double due = 1;

  HostTurns(Request request) {
    this.request = request;
    rows = request.rows();
    rows.keySet().stream().filter(Ask::isHost).forEach(hosts::add);
  }

  /** What {@code place} gives for the next host for which it gives anything. It is granted. */
  <T> @Nullable T next(BiFunction<String, Row, @Nullable T> place) {
    while (!hosts.isEmpty()) {
      if (leftInPass == 0) {
        startPass();
      }
      String host = hosts.element();
      if (due >= 1) {
        T found = place.apply(host, requireNonNull(rows.get(host)));
        if (found != null) {
          due -= share < 1 ? 1 : 0;
          return found;
        }
        hosts.remove();
      } else {
        hosts.add(hosts.remove());
      }
      leftInPass--;
      due += hosts.isEmpty() ? 0 : share * countOf(hosts.element());
    }
    return null;
  }

  private void startPass() {
    long total = hosts.stream().mapToLong(this::countOf).sum();
    int demand = request.isExplicit() ? request.demand() : Integer.MAX_VALUE;
    leftInPass = hosts.size();
    share = total <= demand ? 1 : Math.max(1, Math.min(GRANTS_PER_PASS, demand)) / (double) total;
    due = Math.max(1, due);
  }

  private int countOf(String host) {
    return requireNonNull(rows.get(host)).count();
  }
}
