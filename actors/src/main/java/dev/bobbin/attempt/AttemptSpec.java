package dev.bobbin.attempt;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.model.Acl;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an attempt needs to know of its application. */
public record AttemptSpec(
    String user,
    List<Ask> masterAsks,
    @Nullable String label,
    boolean keepContainers,
    Acl viewAcl,
    Acl modifyAcl,
    List<Allocation> inherited) {
  public boolean unmanaged() {
    return masterAsks.isEmpty();
  }
}
