package dev.bobbin.worker.os;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Mounts that only one container sees. */
public final class Namespaces {
  private Namespaces() {}

  /**
   * The words that run a script in a mount namespace of its own, which still gets the host's later
   * mounts.
   */
  public static List<String> script(String text, List<String> arguments) {
    return Stream.concat(
            Stream.of(
                "unshare", "--mount", "--propagation=slave", "/bin/bash", "-ec", text, "mounts"),
            arguments.stream())
        .toList();
  }

  public static boolean canMount() throws IOException {
    return Account.OWN.uid() == 0
        && Account.OWN
                .command(script(":", List.of()))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .onExit()
                .join()
                .exitValue()
            == 0;
  }
}
