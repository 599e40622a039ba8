package dev.bobbin.scheduler;

import dev.bobbin.demand.Grant;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Resources;
import org.jspecify.annotations.Nullable;

/** Room that an attempt holds on a node. It has no id until the attempt has accepted it. */
final class Holding {
  final Tenant tenant;
  final NodeSlot node;
  final Grant grant;
  final boolean master;
  @Nullable ContainerKey id;

  Holding(Tenant tenant, NodeSlot node, Grant grant, boolean master) {
    this.tenant = tenant;
    this.node = node;
    this.grant = grant;
    this.master = master;
  }

  Resources size() {
    return grant.size();
  }
}
