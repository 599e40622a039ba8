package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.FileTrees;
import dev.bobbin.worker.store.StoredContainer;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Lays out a container's working directory. */
final class WorkDirectory {
  private static final String SCRIPT = "launch_container.sh";
  private static final String TOKENS = "container_tokens";
  private static final String TMP = "tmp";

  private WorkDirectory() {}

  static boolean isReserved(Path name) {
    return name.startsWith(SCRIPT) || name.startsWith(TOKENS) || name.equals(Path.of(TMP));
  }

  /** Returns the launch script. */
  static Path prepare(
      Machine machine,
      StoredContainer container,
      String user,
      Launch launch,
      Map<String, Path> links,
      String localizationCounters)
      throws IOException {
    Path workDir = Path.of(container.workDir());
    Path logDir = Path.of(container.logDir());
    List<Path> localDirs = machine.disks().usableLocalDirs();
    List<Path> appDirs = new ArrayList<>();
    for (Path local : localDirs) {
      appDirs.add(PrivateFiles.directory(Disks.appDir(local, user, container.applicationId())));
    }
    // An earlier worker may have got halfway.
    FileTrees.delete(workDir);
    Files.createDirectory(PrivateFiles.directory(workDir).resolve(TMP));
    PrivateFiles.directory(logDir);
    link(workDir, links);
    try (DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(
                Files.newOutputStream(privateFile(workDir.resolve(TOKENS)))))) {
      launch.credentials().writeTokenStorageToStream(out);
    }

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
    return Files.writeString(
        privateFile(workDir.resolve(SCRIPT)), machine.script().text(launch, variables, logDir));
  }

  private static void link(Path workDir, Map<String, Path> links) throws IOException {
    List<Path> spread = new ArrayList<>();
    for (Map.Entry<String, Path> link : links.entrySet()) {
      Path name = workDir.resolve(link.getKey());
      // MapReduce names a directory of jars "*", to have each of them linked.
      if (name.endsWith("*")) {
        spread.addAll(FileTrees.list(link.getValue()));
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
