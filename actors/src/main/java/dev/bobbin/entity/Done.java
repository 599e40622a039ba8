package dev.bobbin.entity;

/** The command has taken effect, and is journaled. */
public record Done() implements Reply {}
