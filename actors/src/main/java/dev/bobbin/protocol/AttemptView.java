package dev.bobbin.protocol;

import dev.bobbin.model.NodeId;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import java.util.List;

/**
 * An attempt's figures at this moment.
 *
 * @param containers empty unless they were asked for, like the two lists after it
 * @param blacklist the start of its master's
 * @param avoided the nodes where its containers have failed to start
 */
public record AttemptView(
    AttemptReport report,
    float progress,
    int containerCount,
    Resources used,
    List<HeldContainer> containers,
    List<String> blacklist,
    List<NodeId> avoided)
    implements Reply {
  /** Of an attempt that holds nothing. */
  public static AttemptView bare(AttemptReport report, float progress) {
    return new AttemptView(report, progress, 0, Resources.NONE, List.of(), List.of(), List.of());
  }
}
