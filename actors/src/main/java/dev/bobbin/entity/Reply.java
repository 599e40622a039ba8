package dev.bobbin.entity;

/** An entity's answer to a caller that waits. */
public interface Reply extends Portable {}
