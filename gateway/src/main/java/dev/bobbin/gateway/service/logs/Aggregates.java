package dev.bobbin.gateway.service.logs;

import static java.util.Objects.requireNonNull;

import dev.bobbin.gateway.core.Convert;
import dev.bobbin.model.NodeId;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.logs.AggregateFile;
import dev.bobbin.wire.logs.RemoteLogs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/** One application's aggregates, in all of the site's formats. Each directory is listed once. */
final class Aggregates {
  /** {@code last} is whether it is the node's own file, and no rolling upload. */
  record Part(RemoteLogs remote, Path path, boolean last, AggregateFile.Index index) {}

  private final List<RemoteLogs> remotes;
  private final String owner;
  private final ApplicationId app;
  private final Map<RemoteLogs, NavigableSet<String>> names = new HashMap<>();

  Aggregates(List<RemoteLogs> remotes, AppView app) {
    this.remotes = remotes;
    this.app = Convert.yarn(app.id());
    owner = app.submission().user();
  }

  /** Gives a node's parts, oldest first, and says of each other why it cannot be read. */
  List<Part> of(NodeId node, boolean withLast, Consumer<String> unreadable) {
    List<Part> parts = new ArrayList<>();
    for (RemoteLogs remote : remotes) {
      Path last = remote.file(owner, app, node.toString());
      try (FileSystem files = remote.open(owner)) {
        NavigableSet<String> there =
            names.containsKey(remote)
                ? requireNonNull(names.get(remote))
                : remote.list(files, owner, app);
        names.put(remote, there);
        List<Path> paths = new ArrayList<>(RemoteLogs.rolledOf(last, there));
        if (withLast && there.contains(last.getName())) {
          paths.add(last);
        }
        for (Path path : paths) {
          try (AggregateFile aggregate = remote.read(files, path)) {
            parts.add(new Part(remote, path, path.equals(last), aggregate.index()));
          } catch (IOException e) {
            unreadable.accept(describe(path, e));
          }
        }
      } catch (IOException e) {
        unreadable.accept(describe(last, e));
      }
    }
    return parts;
  }

  private static String describe(Path path, IOException failure) {
    return "Cannot read the aggregated logs in %s: %s".formatted(path, Causes.describe(failure));
  }
}
