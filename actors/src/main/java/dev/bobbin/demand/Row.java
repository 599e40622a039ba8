package dev.bobbin.demand;

import dev.bobbin.model.Resources;

/**
 * What is left of a row that a master sent.
 *
 * @param since when its wait for locality began
 */
public record Row(
    int count, Resources size, boolean relaxed, String label, String rack, long since) {
  Row withCount(int changed) {
    return new Row(changed, size, relaxed, label, rack, since);
  }

  Row waitingSince(long time) {
    return new Row(count, size, relaxed, label, rack, time);
  }
}
