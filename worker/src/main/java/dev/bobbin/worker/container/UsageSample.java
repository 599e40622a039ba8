package dev.bobbin.worker.container;

import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * What a container's processes use at one moment. {@code cpuTicks} is their total so far, at 100 a
 * second.
 */
public record UsageSample(
    ContainerId container, String user, long at, long residentBytes, long cpuTicks) {}
