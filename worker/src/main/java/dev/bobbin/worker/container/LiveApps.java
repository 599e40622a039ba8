package dev.bobbin.worker.container;

import com.google.common.collect.Maps;
import dev.bobbin.settings.Causes;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.ContainerEnd;
import dev.bobbin.worker.store.StoredApp;
import dev.bobbin.worker.store.StoredKey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The applications that have had containers on this worker, until each is cleaned up. */
final class LiveApps {
  private static final Logger LOG = LoggerFactory.getLogger(LiveApps.class);

  private static final class App {
    StoredApp stored;
    final Set<ContainerRun> busy = new HashSet<>();
    boolean ending;

    App(StoredApp stored) {
      this.stored = stored;
    }
  }

  private final Machine machine;
  private final Executor threads;
  private final Map<ApplicationId, App> apps = new HashMap<>();
  private volatile Containers.Ending ending = app -> {};

  LiveApps(Machine machine, Executor threads) {
    this.machine = machine;
    this.threads = threads;
  }

  void beforeForgetting(Containers.Ending listener) {
    ending = listener;
  }

  synchronized void adopt(List<StoredApp> running) {
    running.forEach(app -> apps.put(app.applicationId(), new App(app)));
  }

  /** Stores what a new container brings for its application, unless that has ended. */
  synchronized void prepare(
      ContainerTokenIdentifier grant, Launch launch, int callerAttempt, StoredKey callerKey)
      throws IOException, YarnException {
    App app = appOf(grant);
    if (app.ending) {
      throw new YarnException(
          "Cannot start %s: its application has ended.".formatted(grant.getContainerID()));
    }
    machine.services().startApplication(grant, launch.serviceData());
    StoredApp changed =
        app.stored.with(launch.serviceData(), callerAttempt, callerKey, launch.fileSystemTokens());
    if (!changed.equals(app.stored)) {
      machine.store().save(changed);
      app.stored = changed;
    }
  }

  /** The application stays until the container is {@link #released}. */
  synchronized void hold(ContainerRun run) {
    appOf(run.report().grant()).busy.add(run);
  }

  synchronized void released(ContainerRun run) {
    App app = appOf(run.report().grant());
    app.busy.remove(run);
    cleanUpIfOver(app);
  }

  synchronized void end(ApplicationId id) {
    App app = apps.get(id);
    if (app != null && !app.ending) {
      app.ending = true;
      app.busy.forEach(
          run ->
              run.stop(
                  new ContainerEnd(
                      ContainerExitStatus.KILLED_AFTER_APP_COMPLETION,
                      "Container killed because its application has ended.")));
      cleanUpIfOver(app);
    }
  }

  synchronized SortedMap<ApplicationId, String> owners() {
    return new TreeMap<>(Maps.transformValues(apps, app -> app.stored.user()));
  }

  synchronized Optional<StoredKey> lastNodeKey(ApplicationAttemptId attempt) {
    return Optional.ofNullable(apps.get(attempt.getApplicationId()))
        .map(app -> app.stored.nodeKeys().get(attempt.getAttemptId()));
  }

  private App appOf(ContainerTokenIdentifier grant) {
    return apps.computeIfAbsent(
        grant.getContainerID().getApplicationAttemptId().getApplicationId(),
        id ->
            new App(
                new StoredApp(
                    id.toString(), grant.getApplicationSubmitter(), Map.of(), Map.of(), null)));
  }

  private void cleanUpIfOver(App app) {
    if (app.ending && app.busy.isEmpty()) {
      StoredApp stored = app.stored;
      try {
        threads.execute(() -> cleanUp(stored));
      } catch (RejectedExecutionException stopping) {
        LOG.debug("The next worker cleans up after {}.", stored.id());
      }
    }
  }

  private void cleanUp(StoredApp app) {
    ApplicationId id = app.applicationId();
    machine.services().endApplication(id);
    machine.cache().endApplication(id);
    for (Path local : machine.disks().localDirs()) {
      machine.disks().delete(Disks.privateDir(local, id));
      machine.disks().delete(Disks.appDir(local, app.user(), id));
    }
    try {
      ending.of(id);
      machine.store().end(id);
    } catch (IOException e) {
      LOG.warn("Cannot record the end of {}: {}", id, Causes.describe(e));
    }
    synchronized (this) {
      apps.remove(id);
    }
  }
}
