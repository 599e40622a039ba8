package dev.bobbin.cli.master;

import dev.bobbin.settings.SetupException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.jspecify.annotations.Nullable;

/** Where a job's containers should run. It is sent as bare rows, which the scheduler expands. */
public record Where(@Nullable String host, @Nullable String rack, boolean strict) {
  public Where checked() {
    if (strict && host == null && rack == null) {
      throw new SetupException("--strict needs --host or --rack.");
    }
    if (host != null && !host.matches("[\\w.:-]{1,255}")) {
      throw new SetupException("--host takes a host name, not \"%s\".".formatted(host));
    }
    return new Where(host, rack == null || rack.startsWith("/") ? rack : "/" + rack, strict);
  }

  /**
   * With a host outside the rack, each row counts, so the rows must be sent again after a grant.
   */
  boolean mayOverAsk() {
    return host != null && rack != null;
  }

  List<ResourceRequest> rows(Priority priority, Resource size, int count) {
    List<String> names = Stream.of(host, rack).filter(Objects::nonNull).toList();
    return (names.isEmpty() ? List.of(ResourceRequest.ANY) : names)
        .stream()
            .map(name -> ResourceRequest.newInstance(priority, name, size, count, !strict))
            .toList();
  }
}
