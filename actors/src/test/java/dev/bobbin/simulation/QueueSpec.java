package dev.bobbin.simulation;

import dev.bobbin.model.Acl;
import dev.bobbin.queue.Growth;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.util.List;
import java.util.Map;

/** Builds queue trees for tests. */
public final class QueueSpec {
  private final String name;
  private final Share share;
  private Share maximum = Share.ALL;
  private boolean fair = true;
  private double userLimitFactor = -1;
  private double minimumUserPercent = 100;
  private boolean preemptable = true;
  private List<String> labels = List.of("*");
  private List<QueueSpec> children = List.of();
  private QueuePolicy policy = QueuePolicy.DEFAULT;
  private Growth growth;

  private QueueSpec(String name, Share share) {
    this.name = name;
    this.share = share;
  }

  public static QueueSpec queue(String name, double percent) {
    return queue(name, Share.percent(percent));
  }

  public static QueueSpec queue(String name, Share share) {
    return new QueueSpec(name, share);
  }

  public static Queues tree(QueueSpec... top) {
    return Queues.of(queue(Queue.ROOT, 100).with(top).build(""));
  }

  public QueueSpec with(QueueSpec... below) {
    children = List.of(below);
    return this;
  }

  public QueueSpec maximum(double percent) {
    maximum = Share.percent(percent);
    return this;
  }

  public QueueSpec fifo(boolean fifo) {
    fair = !fifo;
    return this;
  }

  public QueueSpec userLimit(double factor, double minimumPercent) {
    userLimitFactor = factor;
    minimumUserPercent = minimumPercent;
    return this;
  }

  public QueueSpec neverPreempted() {
    preemptable = false;
    return this;
  }

  public QueueSpec labels(String... accessible) {
    labels = List.of(accessible);
    return this;
  }

  public QueueSpec policy(QueuePolicy given) {
    policy = given;
    return this;
  }

  /** It gets queues of equal weight on demand, two levels deep. */
  public QueueSpec growing(int maxQueues) {
    Queue template = Queue.of("*", Share.weight(1), List.of());
    growth = new Growth(template, template, maxQueues, 2);
    return this;
  }

  private Queue build(String prefix) {
    QueueLimits base = QueueLimits.DEFAULT;
    return new Queue(
        prefix + name,
        Map.of("", share),
        Map.of("", maximum),
        false,
        Acl.EVERYONE,
        Acl.NOBODY,
        labels,
        "",
        new QueueLimits(
            fair,
            userLimitFactor,
            minimumUserPercent,
            base.masterShare(),
            preemptable,
            0,
            0,
            0,
            base.maxApps(),
            base.maxContainer()),
        children.stream().map(child -> child.build(prefix + name + ".")).toList(),
        policy,
        growth);
  }
}
