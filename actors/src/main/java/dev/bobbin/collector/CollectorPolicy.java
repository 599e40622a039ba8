package dev.bobbin.collector;

/**
 * The collectors' settings on one manager.
 *
 * @param address this manager's HTTP endpoint
 * @param tokens false under simple authentication
 * @param graceMs how long a collector outlives its application's last master
 */
public record CollectorPolicy(
    String address, boolean tokens, long renewIntervalMs, long maxLifetimeMs, long graceMs) {}
