package dev.bobbin.placement.ledger;

import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Placing;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Room that an attempt holds on a node. It has no id until the attempt has accepted it. */
public final class Holding {
  public final Tenant tenant;
  public final NodeSlot node;
  public final Grant grant;
  public final boolean master;
  public @Nullable ContainerKey id;

  /** When this scheduler first counted it. */
  public final long since;

  Holding(Tenant tenant, NodeSlot node, Grant grant, boolean master, long since) {
    this.since = since;
    this.tenant = tenant;
    this.node = node;
    this.grant = grant;
    this.master = master;
  }

  /** The latest that it can end, by its time limit. */
  public long endsBy() {
    return master || tenant.terms.limitMs() == 0 ? Time.NEVER : since + tenant.terms.limitMs();
  }

  public List<String> tags() {
    return master ? List.of() : tenant.placings.getOrDefault(grant.key(), Placing.NONE).tags();
  }

  public Resources size() {
    return grant.size();
  }
}
