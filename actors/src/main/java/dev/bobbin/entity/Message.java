package dev.bobbin.entity;

/** A command for the entity with the id {@code to}. It arrives at most once. */
public record Message(String to, Command command) {}
