package dev.bobbin.entity;

/** Stands in for a stored event that cannot be read. */
public record Damaged(String reason) {}
