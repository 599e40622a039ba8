package dev.bobbin.placement.plan;

import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Resources;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Why a request is not met.
 *
 * @param limit which limit blocks it, and by how much
 * @param remedy what would change that
 * @param behind applications that hold the room, or are ahead in line for it
 */
public record Wait(
    RequestKey request,
    boolean master,
    int count,
    Resources size,
    Reason reason,
    String limit,
    String remedy,
    List<AppId> behind) {
  /** The kinds of limit. */
  public enum Reason {
    NO_WORKERS,
    LABEL,
    NODE_TOO_SMALL,
    QUEUE_MAXIMUM,
    USER_LIMIT,
    MASTER_SHARE,
    QUEUE_RUNNING_LIMIT,
    USER_RUNNING_LIMIT,
    CONTAINER_LIMIT,
    BLACKLIST,
    SET_ASIDE,
    STRICT_LOCALITY,
    LOCALITY_WAIT,
    CONSTRAINT,
    GANG,
    RESERVED,
    CLUSTER_FULL,
    RECOVERING,
    BEING_PLACED
  }

  /** The limit, and whom it waits for. */
  public String cause() {
    return cause(limit, behind);
  }

  public static String cause(String limit, List<AppId> behind) {
    return behind.isEmpty()
        ? limit
        : behind.stream()
            .map(AppId::toString)
            .collect(Collectors.joining(", ", limit + " It is behind ", "."));
  }

  public String what() {
    return (master ? "the master's container" : count == 1 ? "1 container" : count + " containers")
        + " ("
        + size
        + ")";
  }

  /** The form that goes into an application's diagnostics. */
  public String oneLine() {
    return "Waiting for " + what() + ": " + cause() + " " + remedy;
  }
}
