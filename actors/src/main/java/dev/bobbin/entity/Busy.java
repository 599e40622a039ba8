package dev.bobbin.entity;

/** The entity waits for another one. The caller should repeat the command shortly. */
public record Busy() implements Reply {}
