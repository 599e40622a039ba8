package dev.bobbin.worker.logs;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.ContainerLogs.LogFile;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.process.ProcessTable;
import dev.bobbin.worker.store.StoredContainer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves logs of an application that still runs to the remote directory: those of its ended
 * containers, and those that its other containers have rolled. A file that is open stays, since it
 * may yet grow.
 */
record Rolling(LocalLogs source, Uploader uploader, Containers containers) {
  private static final Logger LOG = LoggerFactory.getLogger(Rolling.class);

  static Optional<Duration> interval(Settings settings) {
    Duration least =
        settings.get(WorkerKeys.ANY_ROLLING)
            ? Duration.ZERO
            : settings.get(WorkerKeys.LEAST_ROLLING);
    return Optional.of(settings.get(CommonKeys.ROLLING))
        .filter(wanted -> !wanted.isZero())
        .map(wanted -> Comparators.max(wanted, least));
  }

  void roll(ApplicationId app, Credentials tokens) throws IOException {
    Map<StoredContainer, ContainerLogs> chosen = new LinkedHashMap<>();
    Supplier<ProcessTable> processes = Suppliers.memoize(ProcessTable::read);
    for (StoredContainer container : containers.findAll(app)) {
      LogChoice choice = LogChoice.of(LocalLogs.grant(container));
      if (!choice.rolls()) {
        continue;
      }
      boolean ended = container.outcome() != null;
      if (!ended) {
        claimClosed(container, choice, processes);
      }
      ContainerLogs logs = source.describe(container);
      List<LogFile> files =
          logs.files().stream()
              .filter(
                  file ->
                      ended
                          ? choice.takesAtTheEnd(file) || choice.takesWhileItRuns(file)
                          : file.wasRolled())
              .toList();
      if (!files.isEmpty()) {
        chosen.put(container, logs.with(files));
      }
    }
    uploader.uploadRolled(chosen, tokens);
    for (Map.Entry<StoredContainer, ContainerLogs> sent : chosen.entrySet()) {
      for (LogFile file : sent.getValue().files()) {
        source.delete(sent.getKey(), file);
      }
    }
  }

  private void claimClosed(
      StoredContainer container, LogChoice choice, Supplier<ProcessTable> processes) {
    try {
      List<LogFile> files =
          source.describe(container).files().stream()
              .filter(file -> !file.wasRolled() && choice.takesWhileItRuns(file))
              .toList();
      Set<String> open = new HashSet<>();
      for (ProcessTable.Row process :
          files.isEmpty() ? Set.<ProcessTable.Row>of() : processes.get().marked(container.mark())) {
        // The kernel's name for the directory may differ from the worker's, but not in its end.
        process.openFiles().stream()
            .filter(path -> path.endsWith(container.id() + "/" + path.getFileName()))
            .forEach(path -> open.add(path.getFileName().toString()));
      }
      for (LogFile file : files) {
        if (!open.contains(file.name())) {
          source.claim(container, file, System.currentTimeMillis());
        }
      }
    } catch (IOException e) {
      LOG.warn("Cannot roll the logs of {} this time: {}", container, Causes.describe(e));
    }
  }
}
