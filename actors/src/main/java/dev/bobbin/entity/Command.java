package dev.bobbin.entity;

/** A request to an entity. Its type says which kind of entity receives it. */
public interface Command extends Portable {}
