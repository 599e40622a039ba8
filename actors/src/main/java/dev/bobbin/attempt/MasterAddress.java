package dev.bobbin.attempt;

/** Where a registered master can be reached. */
public record MasterAddress(String host, int rpcPort, String trackingUrl) {}
