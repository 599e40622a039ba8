package dev.bobbin.wire;

import java.util.Locale;

/** The variables by which a launch context asks for an image, as on YARN. */
public final class ImageVariables {
  public static final String RUNTIME = "YARN_CONTAINER_RUNTIME_TYPE";

  /** In an image's name, before that of one of the container's resources. */
  public static final String ARCHIVE = "oci-archive:";

  /** The attribute of a worker that can run images, without its prefix. */
  public static final String ATTRIBUTE = "bobbin.images";

  private ImageVariables() {}

  public static boolean namesAnImageRuntime(String value) {
    return value.strip().matches("(?i)docker|runc");
  }

  /** Such as {@code YARN_CONTAINER_RUNTIME_DOCKER_IMAGE}. */
  public static String of(String runtime, String what) {
    return "YARN_CONTAINER_RUNTIME_%s_%s".formatted(runtime.strip().toUpperCase(Locale.ROOT), what);
  }
}
