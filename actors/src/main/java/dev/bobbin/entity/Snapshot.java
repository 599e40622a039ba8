package dev.bobbin.entity;

/** An entity's state as it is stored, with the logical clock of its last event. */
public record Snapshot(long order, State<?> state) {}
