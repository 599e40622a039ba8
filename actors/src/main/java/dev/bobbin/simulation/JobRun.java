package dev.bobbin.simulation;

/**
 * How one job fared, in the record or in a rerun.
 *
 * @param waitMs the time in which it had an unmet request
 * @param obstacle why it never ends; empty if it does
 */
public record JobRun(long endedAt, long waitMs, double mbSeconds, int preempted, String obstacle) {}
