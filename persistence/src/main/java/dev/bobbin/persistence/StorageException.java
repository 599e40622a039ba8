package dev.bobbin.persistence;

import java.sql.SQLException;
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
      if (saysFull(cause)
          || Arrays.stream(cause.getSuppressed()).anyMatch(StorageException::saysFull)) {
        return true;
      }
    }
    return false;
  }

  private static boolean saysFull(Throwable failure) {
    return failure instanceof SQLException sql
        && ("53100".equals(sql.getSQLState())
            || String.valueOf(sql.getMessage()).contains("SQLITE_FULL"));
  }
}
