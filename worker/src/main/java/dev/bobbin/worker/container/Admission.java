package dev.bobbin.worker.container;

import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.ContainerEnd;
import dev.bobbin.worker.store.StoredContainer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.exceptions.InvalidAuxServiceException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.jspecify.annotations.Nullable;

/** Judges a request to start a container, and makes its first record. */
record Admission(Machine machine, ContainerTokenIdentifier grant) {

  /** A TFile has 65,535 bytes for the list. */
  private static final int MAX_VIEWERS_CHARS = 20_000;

  /** Throws what the request itself has wrong. */
  Launch check(ContainerLaunchContext context) throws YarnException {
    Launch launch;
    try {
      launch = Launch.of(context, grant, machine.accounts().nameFor(grant));
      machine.images().requestIn(launch.environment());
    } catch (IOException e) {
      throw new YarnException(e.getMessage());
    }

    for (String service : launch.serviceData().keySet()) {
      if (!machine.services().names().contains(service)) {
        throw new InvalidAuxServiceException(
            "The auxiliary service \"%s\" does not exist. This worker has %s; see %s."
                .formatted(service, machine.services().names(), WorkerKeys.AUX_SERVICES));
      }
    }
    return launch;
  }

  StoredContainer accepted(ContainerLaunchContext context, List<Integer> gpus) {
    long mark = machine.supervisors().newMark();
    String id = grant.getContainerID().toString();
    return stored(
        Launch.encode(context),
        mark,
        Disks.appDir(machine.disks().nextLocalDir(), grant.getApplicationSubmitter(), app())
            .resolve(id)
            .toString(),
        machine.cgroups().directoriesFor(id + "-" + Long.toHexString(mark)),
        gpus,
        Optional.ofNullable(context.getApplicationACLs().get(ApplicationAccessType.VIEW_APP))
            .filter(list -> list.length() <= MAX_VIEWERS_CHARS)
            .orElse(null));
  }

  /** It has no working directory, for its user's name may be unfit for one. */
  StoredContainer neverStarted(ContainerEnd outcome) {
    return stored(null, machine.supervisors().newMark(), "", Map.of(), List.of(), null)
        .ended(outcome);
  }

  private StoredContainer stored(
      @Nullable String launch,
      long mark,
      String workDir,
      Map<String, String> cgroup,
      List<Integer> gpus,
      @Nullable String viewers) {
    String id = grant.getContainerID().toString();
    return new StoredContainer(
        id,
        grant.getContainerType() == ContainerType.APPLICATION_MASTER,
        Bytes.encode(grant.getBytes()),
        launch,
        mark,
        machine.supervisors().bootId(),
        workDir,
        machine.disks().nextLogDir().resolve(app().toString()).resolve(id).toString(),
        cgroup,
        gpus,
        null,
        null,
        viewers);
  }

  private ApplicationId app() {
    return grant.getContainerID().getApplicationAttemptId().getApplicationId();
  }
}
