package dev.bobbin.worker.image;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Writes the OCI runtime's description of a container: the host's network, and no privileges. */
final class RuntimeSpec {
  private static final String USUAL_PATH =
      "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

  private RuntimeSpec() {}

  static Map<String, Object> of(
      RuncBundle.Parts parts, List<ImageRequest.Mount> binds, JsonNode image) throws IOException {
    List<String> variables = new ArrayList<>(List.of(USUAL_PATH));
    image.path("config").path("Env").forEach(variable -> variables.add(variable.asText()));
    List<Map<String, Object>> devices = new ArrayList<>();
    for (Path file : parts.devices()) {
      long number = (long) Files.getAttribute(file, "unix:rdev");
      devices.add(
          Map.of(
              "path",
              "/dev/" + file.getFileName(),
              "type",
              "c",
              "major",
              number >> 8 & 0xfff,
              "minor",
              (number & 0xff) | (number >> 12 & 0xfff00),
              "fileMode",
              0666,
              "allow",
              true,
              "access",
              "rw"));
    }
    return Map.of(
        "ociVersion", "1.0.2",
        "root", Map.of("path", "rootfs"),
        "process",
            Map.of(
                "args",
                parts.command(),
                "env",
                variables,
                "cwd",
                "/",
                "noNewPrivileges",
                true,
                "capabilities",
                Map.of("bounding", List.of()),
                "user",
                Map.of(
                    "uid",
                    Integer.toUnsignedLong(parts.account().uid()),
                    "gid",
                    Integer.toUnsignedLong(parts.account().gid()),
                    "additionalGids",
                    parts.account().groups())),
        "mounts", mounts(binds),
        "linux",
            Map.of(
                "namespaces",
                    Stream.of("mount", "pid", "ipc").map(type -> Map.of("type", type)).toList(),
                "cgroupsPath", parts.cgroup(),
                "devices", devices,
                "resources", Map.of("devices", devices),
                "maskedPaths", List.of("/proc/kcore", "/proc/keys", "/sys/firmware"),
                "readonlyPaths",
                    List.of(
                        "/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs")));
  }

  private static List<Map<String, Object>> mounts(List<ImageRequest.Mount> binds) {
    List<Map<String, Object>> mounts =
        new ArrayList<>(
            List.of(
                mount("proc", "proc", "/proc", "nosuid", "noexec", "nodev"),
                mount("tmpfs", "tmpfs", "/dev", "nosuid", "mode=755", "size=65536k"),
                mount(
                    "devpts",
                    "devpts",
                    "/dev/pts",
                    "nosuid",
                    "noexec",
                    "newinstance",
                    "ptmxmode=0666",
                    "mode=0620"),
                mount("tmpfs", "shm", "/dev/shm", "nosuid", "nodev", "mode=1777"),
                mount("sysfs", "sysfs", "/sys", "nosuid", "noexec", "nodev", "ro"),
                mount("cgroup", "cgroup", "/sys/fs/cgroup", "nosuid", "noexec", "nodev", "ro")));
    // Outer ones first. What is mounted beneath a read-only source would stay writable, so it is
    // left out.
    binds.stream()
        .sorted(Comparator.comparingInt(bind -> bind.target().getNameCount()))
        .forEach(
            bind ->
                mounts.add(
                    mount(
                        "bind",
                        bind.source().toString(),
                        bind.target().toString(),
                        bind.writable() ? "rbind" : "bind",
                        bind.writable() ? "rw" : "ro",
                        "nosuid",
                        "nodev")));
    return mounts;
  }

  private static Map<String, Object> mount(
      String type, String source, String target, String... options) {
    return Map.of(
        "type", type, "source", source, "destination", target, "options", List.of(options));
  }
}
