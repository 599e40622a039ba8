package dev.bobbin.harness;

import java.nio.file.Path;

/** The distribution that the build left in the checkout. */
public final class Distribution {
  /** Maven runs tests in the module's directory. */
  public static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();

  public static final Path HOME = CHECKOUT.resolve("cli/target/bobbin");
  public static final Path BOBBIN = HOME.resolve("bin/bobbin");

  /** A class path with Hadoop's stock clients and nothing of Bobbin's. */
  public static final String HADOOP_CLASS_PATH = HOME.resolve("lib/hadoop") + "/*";

  private Distribution() {}
}
