package dev.bobbin.protocol;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.Acl;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.NodeId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an attempt needs to know of its application.
 *
 * @param avoid the nodes on which earlier masters failed
 */
public record AttemptSpec(
    String user,
    List<Ask> masterAsks,
    @Nullable String label,
    boolean keepContainers,
    Acl viewAcl,
    Acl modifyAcl,
    List<Allocation> inherited,
    List<NodeId> avoid,
    @Nullable LogPatterns logPatterns,
    Terms terms) {
  /** Format 1 has no {@code avoid} and no {@code terms}. */
  public AttemptSpec {
    avoid = requireNonNullElse(avoid, List.of());
    terms = requireNonNullElse(terms, Terms.NONE);
  }

  public boolean unmanaged() {
    return masterAsks.isEmpty();
  }

  /** The partition in which the application is counted. */
  public String home() {
    return requireNonNullElse(
        masterAsks.stream()
            .filter(ask -> ask.name().equals(Ask.ANY))
            .findFirst()
            .or(() -> masterAsks.stream().findFirst())
            .map(Ask::label)
            .orElse(label),
        "");
  }
}
