package dev.bobbin.harness;

import dev.bobbin.worker.os.Namespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;

/**
 * Debian's docker-registry on loopback, and images for it that are made of this machine's own
 * programs.
 */
public final class Registry {
  private static final String BUILD =
      """
      name=$1; shift; mkdir -p "$name/tmp" "$name/etc" "$name/usr/bin"; chmod 1777 "$name/tmp"; ln -s usr/bin "$name/bin"
      for program in bash cat sleep id env ls grep head chmod; do cp "$(type -P $program)" "$name/usr/bin"; done
      ldd "$name"/usr/bin/* "$@" 2>/dev/null | grep -oP '(=> |^\\t)\\K/(usr/)?lib\\S+' | grep -v /jvm/ | sort -u | xargs cp -L --parents -t "$name"
      libraries=$(dirname "$(cd "$name"; find . -name libc.so.6)"); cp -L /"$libraries"/lib{pthread.so.0,dl.so.2,rt.so.1} "$name/$libraries"
      echo "$name" >"$name/etc/flavour"
      umoci init --layout "$name.oci"; umoci new --image "$name.oci:1"; umoci insert --image "$name.oci:1" "$name" /
      umoci config --image "$name.oci:1" --config.env FROM_IMAGE=yes
      skopeo copy -q "oci:$name.oci:1" "oci-archive:$name.tar"
      """;

  private final Cluster cluster;
  private final Path storage;
  private final String address;

  /** With a password, only the user ann may pull. */
  public Registry(Cluster cluster, String password) throws IOException {
    this.cluster = cluster;
    storage = Files.createTempDirectory(cluster.root(), "registry");
    Path users =
        Files.writeString(
            storage.resolve("users"),
            "ann:" + OpenBSDBCrypt.generate("2y", password.toCharArray(), new byte[16], 4) + "\n");
    Path conf =
        Files.writeString(
            storage.resolve("conf.yml"),
            "version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {filesystem: {rootdirectory: '%s'}}\n%s"
                .formatted(
                    storage,
                    password.isEmpty()
                        ? ""
                        : "auth: {htpasswd: {realm: test, path: '%s'}}\n".formatted(users)));
    Child server =
        cluster
            .start(List.of("docker-registry", "serve", conf.toString()), Map.of())
            .awaitOutput("listening on");
    address =
        Pattern.compile("listening on ([\\d.:]+)")
            .matcher(server.err() + server.out())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
  }

  public static boolean canRunImages() throws IOException {
    return Namespaces.canMount();
  }

  /**
   * Gives its OCI archive. It has bash, a few tools, and the libraries that they and {@code
   * programs} need.
   */
  public static Path build(Cluster cluster, String name, String... programs)
      throws IOException, InterruptedException {
    cluster
        .start(
            Stream.concat(
                    Stream.of("bash", "-ec", "umask 022; " + BUILD, "build", name),
                    Stream.of(programs))
                .toList(),
            Map.of())
        .finish()
        .assertSuccess();
    return cluster.root().resolve(name + ".tar");
  }

  public String address() {
    return address;
  }

  /** Gives the reference. */
  public String push(Path archive, String name, String password)
      throws IOException, InterruptedException {
    cluster
        .start(
            List.of(
                "skopeo",
                "copy",
                "-q",
                "--dest-tls-verify=false",
                password.isEmpty() ? "--dest-no-creds" : "--dest-creds=ann:" + password,
                "oci-archive:" + archive,
                "docker://" + address + "/" + name),
            Map.of())
        .finish()
        .assertSuccess();
    return address + "/" + name;
  }

  /** Changes a byte in every layer that it holds. */
  public void spoilLayers() throws IOException {
    try (Stream<Path> blobs = Files.find(storage, 10, (path, facts) -> facts.size() > 100_000)) {
      for (Path blob : blobs.toList()) {
        byte[] bytes = Files.readAllBytes(blob);
        bytes[bytes.length / 2] ^= 1;
        Files.write(blob, bytes);
      }
    }
  }
}
