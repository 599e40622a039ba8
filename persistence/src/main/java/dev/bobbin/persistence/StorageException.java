package dev.bobbin.persistence;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The database did not do what it was asked. */
public final class StorageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StorageException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** Whether the write certainly did not happen, for lack of space. */
  public boolean isDiskFull() {
    for (Throwable cause = this; cause != null; cause = cause.getCause()) {
      if (String.valueOf(cause.getMessage()).contains("SQLITE_FULL")
          || Arrays.stream(cause.getSuppressed())
              .anyMatch(other -> String.valueOf(other.getMessage()).contains("SQLITE_FULL"))) {
        return true;
      }
    }
    return false;
  }
}
