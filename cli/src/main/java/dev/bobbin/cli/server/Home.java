package dev.bobbin.cli.server;

import static java.util.Objects.requireNonNull;

import dev.bobbin.selectors.TokenSelectors;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;

/** The distribution that this process runs from. */
public final class Home {
  private Home() {}

  public static Path script() {
    return lib().resolveSibling("bin/bobbin");
  }

  /** Hadoop's jars for applications. */
  static Path hadoopLib() {
    return lib().resolve("hadoop");
  }

  public static Path tokenSelectorsJar() {
    URL jar = TokenSelectors.class.getProtectionDomain().getCodeSource().getLocation();
    return Path.of(URI.create(jar.toString()));
  }

  private static Path lib() {
    return requireNonNull(tokenSelectorsJar().getParent());
  }
}
