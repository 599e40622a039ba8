package dev.bobbin.entity;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Stamp;
import java.util.List;

/** The values that the actors' tests share. */
public final class Samples {
  public static final AppId APP = new AppId(EntityKit.START, 1);
  public static final AttemptId ATTEMPT = APP.attempt(1);
  public static final NodeId NODE = NodeId.parse("h1:1");
  public static final Resources SIZE = Resources.of(1024, 1);
  public static final QueuePosition PLACEMENT = new QueuePosition("root.default", 0);
  public static final Ask MASTER_ASK = new Ask(RequestKey.MASTER, Ask.ANY, "", 1, SIZE, true, "");
  public static final NodeInfo INFO =
      new NodeInfo(NODE, 2, "/r1", Resources.of(8192, 8), "", "test");
  public static final NodeView VIEW =
      new NodeView(
          1,
          INFO,
          NodePhase.RUNNING,
          true,
          "",
          EntityKit.START,
          EntityKit.START,
          0,
          0,
          List.of(),
          List.of(),
          false);
  public static final CollectorData COLLECTOR =
      new CollectorData("manager:1", null, null, 1, new Stamp(1, 1));

  private Samples() {}

  public static Grant grant(RequestKey key) {
    return new Grant(key, Ask.ANY, Locality.ANY, SIZE, "", NODE, "/r1", 2);
  }
}
