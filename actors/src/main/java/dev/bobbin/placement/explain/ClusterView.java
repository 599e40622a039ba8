package dev.bobbin.placement.explain;

import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import java.util.List;

/**
 * The cluster at one moment. {@code nodes} and {@code queues} are empty unless asked for.
 *
 * @param labels those that administrators have declared
 * @param awaited some of the attempts that hold up every grant, since what they hold is unknown
 * @param unheard some of those that have not reported, and hold up only themselves
 * @param lifeMs for how long this may be given to other readers too
 */
public record ClusterView(
    long epoch,
    Resources total,
    Resources used,
    Resources maxContainer,
    int usableNodes,
    List<NodeLoad> nodes,
    List<QueueLoad> queues,
    List<String> labels,
    List<AttemptId> awaited,
    List<AttemptId> unheard,
    long lifeMs)
    implements Reply {
  /** A node and what runs there. */
  public record NodeLoad(NodeView view, Resources used, int containers) {}

  /**
   * A queue's use of one partition. Parents come before their children.
   *
   * @param removed it is gone from the configuration, and only finishes its work
   * @param apps those that have not ended, and whose masters are in this partition
   * @param waitingSince since when its oldest unmet request has wanted containers; 0 if there is
   *     none
   * @param grants containers placed since the scheduler started or its queues changed
   * @param users those with an application in it, if it is a leaf
   */
  public record QueueLoad(
      String path,
      String label,
      boolean leaf,
      boolean stopped,
      boolean removed,
      Resources guaranteed,
      Resources maximum,
      Resources used,
      Resources reserved,
      Resources pending,
      int apps,
      int waitingApps,
      int containers,
      long pendingContainers,
      int reservations,
      long waitingSince,
      Resources masters,
      long grants,
      List<UserLoad> users) {
    public QueueLoad plusAppsOf(QueueLoad other) {
      return new QueueLoad(
          path,
          label,
          leaf,
          stopped,
          removed,
          guaranteed,
          maximum,
          used,
          reserved,
          pending,
          apps + other.apps,
          waitingApps + other.waitingApps,
          containers,
          pendingContainers,
          reservations,
          waitingSince,
          masters,
          grants,
          users);
    }
  }

  /** One user's use of a leaf. {@code asking} is whether any request of theirs is unmet. */
  public record UserLoad(
      String name,
      Resources used,
      Resources masters,
      Resources limit,
      int apps,
      int waitingApps,
      boolean asking) {
    UserLoad plusAppsOf(UserLoad other) {
      return new UserLoad(
          name,
          used,
          masters,
          limit,
          apps + other.apps,
          waitingApps + other.waitingApps,
          asking || other.asking);
    }
  }
}
