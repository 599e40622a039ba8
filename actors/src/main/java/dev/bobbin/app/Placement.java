package dev.bobbin.app;

/** An application's queue, by its full path, and its priority there. Higher goes first. */
public record Placement(String queue, int priority) {}
