package dev.bobbin.protocol;

import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Reply;
import java.util.List;
import java.util.Map;

/**
 * The answer to a heartbeat.
 *
 * @param collectors those that the worker has not been told of since it registered
 * @param forget ended containers whose attempts have journaled the end
 */
public record NodeOrders(
    Action action,
    String reason,
    int responseId,
    List<ContainerKey> stop,
    List<ContainerKey> forget,
    List<AppId> cleanUp,
    List<NodeCommand.Shrink> shrink,
    Map<AppId, CollectorData> collectors)
    implements Reply {
  /** What the worker does next. */
  public enum Action {
    NORMAL,
    RESYNC,
    SHUTDOWN
  }

  public static NodeOrders only(Action action, String reason) {
    return new NodeOrders(action, reason, 0, List.of(), List.of(), List.of(), List.of(), Map.of());
  }
}
