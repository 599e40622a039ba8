package dev.bobbin.cli.client;

import dev.bobbin.history.ContainerPage;
import dev.bobbin.wire.logs.ContainerLogs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/**
 * The containers whose logs are wanted. Those that are named add up, and {@code failed} narrows
 * them.
 */
public final class ContainerChoice {
  private final Connection connection;
  private final ApplicationId app;
  private final List<String> named;
  private final List<Integer> tasks;
  private final boolean masters;
  private final boolean failed;
  private final Map<String, ContainerPage.Row> known = new HashMap<>();

  public ContainerChoice(
      Connection connection,
      ApplicationId app,
      List<String> named,
      List<Integer> tasks,
      boolean masters,
      boolean failed) {
    this.connection = connection;
    this.app = app;
    this.named = named.stream().map(String::strip).toList();
    this.tasks = tasks;
    this.masters = masters;
    this.failed = failed;
  }

  public boolean isNarrow() {
    return failed || namesSome();
  }

  public boolean includes(ContainerLogs container) {
    Optional<ContainerPage.Row> row =
        failed || !tasks.isEmpty() ? rowOf(container.id()) : Optional.empty();
    return (!failed || row.filter(own -> own.state() == ContainerPage.State.FAILED).isPresent())
        && (!namesSome()
            || (masters && container.master())
            || row.filter(own -> tasks.contains(own.task())).isPresent()
            || named.stream()
                .anyMatch(name -> container.id().matches("(.*_0*)?" + Pattern.quote(name))));
  }

  /** Its task's number, or else the end of its id. */
  public String taskName(ContainerLogs container) {
    return rowOf(container.id())
        .filter(row -> row.task() >= 0)
        .map(row -> String.valueOf(row.task()))
        .orElse(container.shortId());
  }

  private boolean namesSome() {
    return masters || !named.isEmpty() || !tasks.isEmpty();
  }

  /** A container's task is journaled before it has any log. */
  private Optional<ContainerPage.Row> rowOf(String id) {
    if (!known.containsKey(id)) {
      try {
        connection
            .api(
                "GET",
                "/api/v1/apps/%s/containers?limit=%d".formatted(app, ContainerPage.MAX_ROWS),
                ContainerPage.class)
            .containers()
            .forEach(row -> known.put(row.id().toString(), row));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return Optional.ofNullable(known.get(id));
  }
}
