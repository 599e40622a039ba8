package dev.bobbin.cluster;

import akka.actor.ActorSystem;
import akka.actor.Props;
import akka.cluster.DowningProvider;
import java.util.concurrent.TimeUnit;
import scala.concurrent.duration.FiniteDuration;

/**
 * Tells Akka that {@link Membership} does the downing. There is no removal margin: an evicted
 * member can no longer write, so its entities may start elsewhere at once.
 */
public final class DatabaseDowning extends DowningProvider {
  public DatabaseDowning(@SuppressWarnings("unused") ActorSystem system) {}

  @Override
  public FiniteDuration downRemovalMargin() {
    return FiniteDuration.apply(0, TimeUnit.SECONDS);
  }

  @Override
  public scala.Option<Props> downingActorProps() {
    return scala.Option.empty();
  }
}
