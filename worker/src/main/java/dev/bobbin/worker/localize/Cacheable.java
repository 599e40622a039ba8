package dev.bobbin.worker.localize;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/** Something of which the cache keeps a copy. */
public interface Cacheable {
  /** The name of the copy in the cache. It is stored, so it must not change between releases. */
  String key();

  String fileName();

  /** The one with which the copy ends. Empty for a shared copy. */
  String application();

  /** For messages. */
  String title();

  static String keyOf(String... identity) {
    return Hashing.sha256()
        .hashString(String.join("\0", identity), UTF_8)
        .toString()
        .substring(0, 32);
  }
}
