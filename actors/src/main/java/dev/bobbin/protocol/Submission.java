package dev.bobbin.protocol;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.Acl;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Secret;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An application as it was submitted, once placed in a queue.
 *
 * @param masterAsks the request for the master's container; empty for an unmanaged master
 * @param label the partition of requests that name none; null for the queue's default
 * @param failureWindowMs older failures are forgiven; 0 forgives none
 * @param lifetimeMs 0 for no limit
 * @param context YARN's submission context, which only the launch of a master reads
 */
public record Submission(
    String user,
    String name,
    String type,
    List<String> tags,
    QueuePosition placement,
    List<Ask> masterAsks,
    @Nullable String label,
    int maxAttempts,
    long failureWindowMs,
    boolean keepContainers,
    long lifetimeMs,
    Acl viewAcl,
    Acl modifyAcl,
    Secret context,
    @Nullable LogPatterns logPatterns,
    Terms terms)
    implements Reply {
  /** Format 1 has no {@code terms}. */
  public Submission {
    terms = requireNonNullElse(terms, Terms.NONE);
  }

  public boolean unmanaged() {
    return masterAsks.isEmpty();
  }

  /** All that a report needs. */
  public Submission withoutContext() {
    return new Submission(
        user,
        name,
        type,
        tags,
        placement,
        masterAsks,
        label,
        maxAttempts,
        failureWindowMs,
        keepContainers,
        lifetimeMs,
        viewAcl,
        modifyAcl,
        new Secret(""),
        logPatterns,
        terms);
  }
}
