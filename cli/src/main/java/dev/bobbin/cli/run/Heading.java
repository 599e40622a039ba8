package dev.bobbin.cli.run;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the manager knows of a job, besides its master. */
public record Heading(
    String name,
    String queue,
    @Nullable String label,
    @Nullable Integer priority,
    Set<String> tags) {}
