package dev.bobbin.worker.localize;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bobbin.worker.account.Account;
import dev.bobbin.worker.store.FileTrees;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads a local file or directory with another account's rights, through a tar that it runs. */
final class AccountReader {
  private static final int MAX_COMPLAINT_BYTES = 1000;

  private AccountReader() {}

  /** Returns the copy, inside {@code stage}. It holds only directories and regular files. */
  static Path copy(Account account, Path source, Path stage, Copy copy) throws IOException {
    if (source.getParent() == null) {
      throw new IOException("it is the whole file system");
    }
    String name = requireNonNull(source.getFileName()).toString();
    Path complaint = stage.resolveSibling("complaint");
    Process tar =
        account
            .command(
                List.of(
                    "tar",
                    "--create",
                    "--dereference",
                    "--hard-dereference",
                    "--no-unquote",
                    "--file=-",
                    "--directory=" + source.getParent(),
                    "--",
                    name))
            .redirectError(complaint.toFile())
            .start();
    try {
      boolean whole = Archives.untarPlain(tar.getInputStream(), stage, copy);
      if (tar.onExit().join().exitValue() != 0 || !whole) {
        try (InputStream text = Files.newInputStream(complaint)) {
          throw new IOException(
              "the account %s cannot read it: %s"
                  .formatted(
                      account.name(),
                      new String(text.readNBytes(MAX_COMPLAINT_BYTES), UTF_8)
                          .lines()
                          .findFirst()
                          .orElse("")));
        }
      }
      return FileTrees.resolveInside(stage, name);
    } finally {
      tar.destroyForcibly();
      Files.deleteIfExists(complaint);
    }
  }
}
