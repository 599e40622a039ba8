package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.worker.node.DiskCalls;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.StoredContainer;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lays out a container's working directory. */
final class WorkDirectory {
  private static final String SCRIPT = "launch_container.sh";
  private static final String TOKENS = "container_tokens";
  private static final String TMP = "tmp";

  private WorkDirectory() {}

  static boolean isReserved(Path name) {
    return name.startsWith(SCRIPT) || name.startsWith(TOKENS) || name.equals(Path.of(TMP));
  }

  /** {@code appDirs} are the application's, on each disk. */
  record Laid(Path script, List<Path> appDirs) {}

  static Path scriptOf(StoredContainer container) {
    return Path.of(container.workDir(), SCRIPT);
  }

  static Laid prepare(
      Machine machine,
      StoredContainer container,
      String user,
      Account account,
      Launch launch,
      Map<String, Path> links,
      String localizationCounters)
      throws IOException {
    Path workDir = Path.of(container.workDir());
    Path logDir = Path.of(container.logDir());
    Disks disks = machine.disks();
    DiskCalls calls = disks.calls();
    Path home = Disks.localDirOf(workDir);
    List<Path> localDirs = new ArrayList<>();
    List<Path> appDirs = new ArrayList<>();
    Optional<Account> reader = machine.services().readerOf(container.applicationId());
    for (Path local :
        Stream.concat(disks.usableLocalDirs().stream(), Stream.of(home)).distinct().toList()) {
      try {
        Path appDir = Disks.appDir(local, user, container.applicationId());
        appDirs.add(
            calls.on(
                local,
                () ->
                    reader.isPresent()
                        ? account.directoryReadBy(reader.get(), local, appDir)
                        : account.directory(local, appDir)));
        localDirs.add(local);
      } catch (IOException e) {
        if (local.equals(home) || !disks.probeDiskOf(local)) {
          throw e;
        }
      }
    }
    calls.on(logDir, () -> account.directory(Disks.logDirOf(logDir), logDir));

    Map<String, String> variables = new LinkedHashMap<>();
    variables.put("HADOOP_TOKEN_FILE_LOCATION", workDir.resolve(TOKENS).toString());
    variables.put("CONTAINER_ID", container.id());
    variables.put(
        "LOCAL_DIRS", appDirs.stream().map(Path::toString).collect(Collectors.joining(",")));
    variables.put(
        "LOCAL_USER_DIRS",
        localDirs.stream()
            .map(local -> Disks.userDir(local, user) + "/")
            .collect(Collectors.joining(",")));
    variables.put("LOG_DIRS", logDir.toString());
    variables.put("USER", user);
    variables.put("LOGNAME", user);
    variables.put("PWD", workDir.toString());
    variables.put("LOCALIZATION_COUNTERS", localizationCounters);
    machine
        .services()
        .metaData()
        .forEach((name, data) -> variables.put("NM_AUX_SERVICE_" + name, Bytes.encode(data)));
    variables.putAll(machine.fence().variables(container.gpus()));
    String script =
        machine
            .script()
            .text(
                launch,
                variables,
                workDir,
                logDir,
                machine.images().requestIn(launch.environment()).isPresent());
    return new Laid(
        calls.on(home, () -> build(container, account, launch, links, script, calls)), appDirs);
  }

  private static Path build(
      StoredContainer container,
      Account account,
      Launch launch,
      Map<String, Path> links,
      String script,
      DiskCalls calls)
      throws IOException {
    Path workDir = Path.of(container.workDir());
    // Built out of reach of the application's other containers, which could plant links in it.
    Path draft =
        PrivateFiles.directory(
                Disks.privateDir(Disks.localDirOf(workDir), container.applicationId()))
            .resolve(container.id());
    // An earlier worker may have got halfway.
    FileTrees.delete(draft);
    FileTrees.delete(workDir);
    Files.createDirectory(PrivateFiles.directory(draft).resolve(TMP));
    link(draft, links, calls);
    try (DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(Files.newOutputStream(privateFile(draft.resolve(TOKENS)))))) {
      launch.credentials().writeTokenStorageToStream(out);
    }
    Files.writeString(privateFile(draft.resolve(SCRIPT)), script);
    account.takeTree(draft);
    return Files.move(draft, workDir, StandardCopyOption.ATOMIC_MOVE).resolve(SCRIPT);
  }

  private static void link(Path workDir, Map<String, Path> links, DiskCalls calls)
      throws IOException {
    List<Path> spread = new ArrayList<>();
    for (Map.Entry<String, Path> link : links.entrySet()) {
      Path name = workDir.resolve(link.getKey());
      // MapReduce names a directory of jars "*", to have each of them linked.
      if (name.endsWith("*")) {
        spread.addAll(
            calls.on(link.getValue(), () -> FileTrees.listWithoutFollowing(link.getValue())));
      } else {
        Files.createDirectories(requireNonNull(name.getParent()));
        Files.createSymbolicLink(name, link.getValue());
      }
    }
    for (Path file : spread) {
      Path name = workDir.resolve(file.getFileName());
      if (!isReserved(file.getFileName()) && !Files.exists(name, LinkOption.NOFOLLOW_LINKS)) {
        Files.createSymbolicLink(name, file);
      }
    }
  }

  private static Path privateFile(Path file) throws IOException {
    return Files.createFile(
        file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }
}
