package dev.bobbin.entity;

import akka.actor.typed.javadsl.ActorContext;
import akka.actor.typed.javadsl.TimerScheduler;
import java.util.function.LongSupplier;

/**
 * What an actor gets from its surroundings.
 *
 * @param passivate takes the actor out of memory
 */
public record Shell(
    ActorContext<Envelope> context,
    TimerScheduler<Envelope> timers,
    Post post,
    LongSupplier clock,
    Runnable passivate,
    Probe probe) {
  /** For an actor that nobody measures. */
  public Shell(
      ActorContext<Envelope> context,
      TimerScheduler<Envelope> timers,
      Post post,
      LongSupplier clock,
      Runnable passivate) {
    this(context, timers, post, clock, passivate, Probe.NONE);
  }
}
