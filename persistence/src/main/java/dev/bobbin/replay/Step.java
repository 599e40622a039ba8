package dev.bobbin.replay;

/**
 * One line of the story.
 *
 * @param number its place in the story, from 1
 * @param sequence its place in its actor's journal
 * @param from who sent the command that caused it; empty for the actor's own timer
 * @param problem what is wrong with the stored event or its snapshot; empty if nothing is
 */
public record Step(
    long number,
    long at,
    String actor,
    String entity,
    long sequence,
    String event,
    String before,
    String after,
    String cause,
    String from,
    String text,
    String problem) {}
