package dev.bobbin.worker.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.ImageVariables;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.input.BOMInputStream;

/** What the site allows of images, by YARN's keys. */
public final class ImagePolicy {
  private static final String SITE_FILE = "container-executor.cfg";
  private static final int MAX_MOUNTS = 100;
  private static final int MAX_NAME = 500;
  private static final Pattern REFERENCE =
      Pattern.compile(
          "([a-zA-Z0-9][\\w.-]*(:\\d+)?/)?[a-z0-9][\\w.-]*(/[a-z0-9][\\w.-]*)*(:\\w[\\w.-]*)?(@sha256:[0-9a-f]{64})?");

  /** The variables that are followed, or that ask for nothing. */
  private static final Pattern UNDERSTOOD =
      Pattern.compile(
          "(?is)(IMAGE|MOUNTS|CLIENT_CONFIG|DELAYED_REMOVAL)=.*|CONTAINER_NETWORK=host|\\w+=(false)?");

  private final Set<String> runtimes;
  private final String usualRuntime;
  private final String usualImage;
  private final List<String> registries;
  private final List<String> readable;
  private final List<String> writable;
  private final List<String> usualMounts;

  public ImagePolicy(Settings given) {
    Settings settings = withSiteFile(given);
    runtimes =
        settings.get(WorkerKeys.RUNTIMES).stream()
            .map(ImagePolicy::normal)
            .collect(Collectors.toCollection(TreeSet::new));
    usualRuntime = normal(settings.get(WorkerKeys.RUNTIME));
    if (!usualRuntime.equals("default")
        && !(ImageVariables.namesAnImageRuntime(usualRuntime) && allowsImages())) {
      throw settings.invalid(
          WorkerKeys.RUNTIME,
          "default, or docker or runc if %s has one of them".formatted(WorkerKeys.RUNTIMES));
    }
    usualImage = settings.find(WorkerKeys.DOCKER_IMAGE).orElse("");
    registries = settings.get(WorkerKeys.REGISTRIES);
    readable = settings.get(WorkerKeys.RO_MOUNTS);
    writable = settings.get(WorkerKeys.RW_MOUNTS);
    usualMounts =
        Stream.concat(
                settings.get(WorkerKeys.DEFAULT_RO_MOUNTS).stream().map(mount -> mount + ":ro"),
                settings.get(WorkerKeys.DEFAULT_RW_MOUNTS).stream())
            .toList();
  }

  boolean allowsImages() {
    return runtimes.stream().anyMatch(ImageVariables::namesAnImageRuntime);
  }

  /**
   * Empty for a plain process. Throws what the site does not allow, but for the sources of mounts.
   */
  Optional<ImageRequest> requestIn(Map<String, String> environment) throws IOException {
    String asked = environment.getOrDefault(ImageVariables.RUNTIME, "");
    String runtime = asked.isBlank() ? usualRuntime : normal(asked);
    if (runtime.equals("default") && runtimes.contains(runtime)) {
      return Optional.empty();
    }
    if (!ImageVariables.namesAnImageRuntime(runtime) || !allowsImages()) {
      throw new IOException(
          "%s is \"%s\", but %s on this worker is %s."
              .formatted(
                  ImageVariables.RUNTIME,
                  runtime,
                  WorkerKeys.RUNTIMES,
                  String.join(",", runtimes)));
    }
    String prefix = ImageVariables.of(runtime, "");
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      if (variable.getKey().startsWith(prefix)
          && !UNDERSTOOD
              .matcher(
                  variable.getKey().substring(prefix.length()) + "=" + variable.getValue().strip())
              .matches()) {
        throw new IOException(
            "%s is not supported. A container has the host's network, and no privileges."
                .formatted(variable.getKey()));
      }
    }
    List<String> texts = new ArrayList<>(usualMounts);
    Splitter.on(',')
        .trimResults()
        .omitEmptyStrings()
        .split(environment.getOrDefault(prefix + "MOUNTS", ""))
        .forEach(texts::add);
    if (texts.size() > MAX_MOUNTS) {
      throw new IOException(
          "It asks for %d mounts, and the limit is %d.".formatted(texts.size(), MAX_MOUNTS));
    }
    List<ImageRequest.Mount> mounts = new ArrayList<>();
    for (String text : texts) {
      mounts.add(mount(text));
    }
    ImageRequest request =
        new ImageRequest(
            environment.getOrDefault(prefix + "IMAGE", usualImage).strip(),
            mounts,
            environment.getOrDefault(prefix + "CLIENT_CONFIG", "").strip());
    if (request.archive().isEmpty()) {
      requireTrusted(request.name(), prefix + "IMAGE");
    }
    return Optional.of(request);
  }

  /** The mount with its source's real path, which the site must list. */
  ImageRequest.Mount allowed(ImageRequest.Mount mount) throws IOException {
    // One answer for both, so that it tells nothing of paths that the site does not list.
    Path real = Files.exists(mount.source()) ? mount.source().toRealPath() : mount.source();
    for (String listed : mount.writable() ? writable : Iterables.concat(readable, writable)) {
      if (Files.exists(Path.of(listed)) && real.startsWith(Path.of(listed).toRealPath())) {
        return new ImageRequest.Mount(real, mount.target(), mount.writable());
      }
    }
    throw new IOException(
        "It may not mount %s, which is not in %s."
            .formatted(
                mount.source(), mount.writable() ? WorkerKeys.RW_MOUNTS : WorkerKeys.RO_MOUNTS));
  }

  private void requireTrusted(String name, String variable) throws IOException {
    if (name.length() > MAX_NAME || !REFERENCE.matcher(name).matches()) {
      throw new IOException(
          "%s is \"%s\", which is not an image's name."
              .formatted(variable, Ascii.truncate(name, MAX_NAME, "...")));
    }
    String full = name.contains("/") ? name : "library/" + name;
    if (registries.stream()
        .noneMatch(registry -> full.startsWith(registry.replaceFirst("/?$", "/")))) {
      throw new IOException(
          "The image %s is not from one of %s, which are: %s."
              .formatted(
                  name,
                  WorkerKeys.REGISTRIES,
                  registries.isEmpty() ? "none" : String.join(", ", registries)));
    }
  }

  private static ImageRequest.Mount mount(String text) throws IOException {
    Matcher parts = Pattern.compile("(/[^:\\n]*):(/[^:\\n]+)(?::(ro|rw))?").matcher(text);
    if (!parts.matches()) {
      throw new IOException(
          "The mount \"%s\" is not SOURCE:TARGET, SOURCE:TARGET:ro or SOURCE:TARGET:rw with absolute paths."
              .formatted(text));
    }
    return new ImageRequest.Mount(
        Path.of(parts.group(1)).normalize(),
        Path.of(parts.group(2)).normalize(),
        !"ro".equals(parts.group(3)));
  }

  private static String normal(String runtime) {
    return runtime.isBlank() ? "default" : runtime.strip().toLowerCase(Locale.ROOT);
  }

  /** YARN keeps the lists of registries and mounts in a file of its own. */
  private static Settings withSiteFile(Settings settings) {
    Optional<Path> file =
        settings
            .directory()
            .map(directory -> directory.resolve(SITE_FILE))
            .filter(Files::isReadable);
    Map<String, String> found = new HashMap<>();
    if (file.isPresent()) {
      Properties lines = new Properties();
      try (InputStream in = BOMInputStream.builder().setPath(file.get()).get()) {
        lines.load(new InputStreamReader(in, UTF_8));
      } catch (IOException | IllegalArgumentException e) {
        throw new SetupException("Cannot read %s: %s".formatted(file.get(), Causes.describe(e)), e);
      }
      Stream.of(WorkerKeys.REGISTRIES, WorkerKeys.RO_MOUNTS, WorkerKeys.RW_MOUNTS)
          .map(Setting::key)
          .filter(key -> lines.containsKey(key) && !settings.site().containsKey(key))
          .forEach(key -> found.put(key, lines.getProperty(key)));
    }
    return settings.with(found);
  }
}
