package dev.bobbin.worker.container;

import dev.bobbin.settings.Causes;
import dev.bobbin.wire.Exec;
import dev.bobbin.worker.image.ImageRequest;
import dev.bobbin.worker.image.Images;
import dev.bobbin.worker.image.RuncBundle;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.process.Supervisor;
import dev.bobbin.worker.store.StoredContainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where a container's processes run: in its account on the host, or in its image. */
record Confinement(Machine machine, StoredContainer stored, Supervisor supervisor) {
  private static final Logger LOG = LoggerFactory.getLogger(Confinement.class);
  private static final List<Path> NAME_SERVICE =
      List.of(Path.of("/etc/hosts"), Path.of("/etc/resolv.conf"));

  CompletableFuture<?> startOnHost(Account account, WorkDirectory.Laid laid) throws IOException {
    return supervisor.start(
        join(
            machine.fence().prefix(stored.gpus()),
            account.prefix(),
            List.of("/bin/bash", laid.script().toString())));
  }

  CompletableFuture<?> startInImage(
      Account account,
      WorkDirectory.Laid laid,
      Images.Copy copy,
      Path image,
      List<ImageRequest.Mount> asked,
      Collection<Path> resources)
      throws IOException {
    List<ImageRequest.Mount> own = new ArrayList<>();
    Stream.concat(laid.appDirs().stream(), Stream.of(Path.of(stored.logDir())))
        .forEach(path -> own.add(new ImageRequest.Mount(path, path, true)));
    // The caches as a whole, for a job may have thousands of files. Their modes keep other users'
    // closed.
    Stream<Path> caches =
        machine.disks().localDirs().stream()
            .map(Disks::cacheDir)
            .filter(cache -> resources.stream().anyMatch(resource -> resource.startsWith(cache)));
    Stream.concat(
            caches,
            Stream.concat(machine.script().sharedDirectories().stream(), NAME_SERVICE.stream())
                .filter(Files::exists))
        .forEach(path -> own.add(new ImageRequest.Mount(path, path, false)));
    RuncBundle.Parts parts =
        new RuncBundle.Parts(
            copy,
            image,
            account,
            List.of("/bin/bash", laid.script().toString()),
            own,
            asked,
            machine.fence().devices(stored.gpus()),
            machine.cgroups().pathOf(stored.cgroup()));
    return supervisor.startOutsideItsCgroup(
        machine.disks().calls().on(scratch(""), () -> bundle().create(parts)));
  }

  /** A further command beside the container's own, with all that it has. */
  ProcessBuilder enter(Account account, Exec.Start start) throws IOException {
    boolean terminal = !start.terminal().isEmpty();
    boolean inImage = machine.disks().calls().on(scratch(""), bundle()::exists);
    List<String> inside =
        join(
            LaunchScript.entrance(WorkDirectory.scriptOf(stored)),
            terminal ? List.of("env", "TERM=" + start.terminal()) : List.of(),
            start.command());
    List<String> command = inImage ? join(bundle().entrance(terminal), inside) : inside;
    if (terminal) {
      command =
          List.of(
              "script",
              "--quiet",
              "--return",
              "--flush",
              "--command",
              "stty rows %d cols %d; exec %s"
                  .formatted(
                      start.rows(),
                      start.columns(),
                      command.stream().map(LaunchScript::literal).collect(Collectors.joining(" "))),
              "/dev/null");
    }
    return Account.OWN
        .command(
            inImage
                ? join(supervisor.entrance(false), command)
                : join(
                    supervisor.entrance(true),
                    machine.fence().prefix(stored.gpus()),
                    account.prefix(),
                    command))
        .redirectInput(ProcessBuilder.Redirect.PIPE);
  }

  Optional<Images.Copy> imageOfAdopted() {
    try {
      return machine.images().canRun()
          ? machine
              .disks()
              .calls()
              .on(
                  scratch(""),
                  () -> bundle().exists() ? Optional.of(bundle().image()) : Optional.empty())
          : Optional.empty();
    } catch (IOException e) {
      LOG.warn("Cannot tell whether {} has an image: {}", stored.id(), Causes.describe(e));
      return Optional.empty();
    }
  }

  /** A disk that does not answer must not hold up the container's end. */
  void removeBundle() {
    try {
      machine.disks().calls().run(scratch(""), bundle()::remove);
    } catch (IOException e) {
      LOG.warn("Cannot remove what {} wrote over its image: {}", stored.id(), Causes.describe(e));
    }
  }

  private RuncBundle bundle() {
    return machine.images().bundle(scratch("-" + Long.toHexString(stored.mark())));
  }

  /** A name of this container's in a directory that only the worker can enter. */
  Path scratch(String ending) {
    return Disks.privateDir(Disks.localDirOf(Path.of(stored.workDir())), stored.applicationId())
        .resolve(stored.id() + ending);
  }

  @SafeVarargs
  private static List<String> join(List<String>... parts) {
    List<String> words = new ArrayList<>();
    for (List<String> part : parts) {
      words.addAll(part);
    }
    return words;
  }
}
