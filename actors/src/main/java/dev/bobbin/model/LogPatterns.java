package dev.bobbin.model;

/**
 * Regular expressions that choose the log files to aggregate. Each is empty if it was not given.
 * The rolled ones are for containers that still run.
 */
public record LogPatterns(
    String include, String exclude, String rolledInclude, String rolledExclude) {}
