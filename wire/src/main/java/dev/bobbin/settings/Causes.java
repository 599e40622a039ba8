package dev.bobbin.settings;

import com.google.common.base.Throwables;
import java.nio.file.FileSystemException;

/** Turns an exception into the words that a user needs. */
public final class Causes {
  private Causes() {}

  /** The innermost cause, on one line. */
  public static String describe(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    String message = root.getMessage();
    boolean onlyNamesAFile = root instanceof FileSystemException file && file.getReason() == null;
    return message == null || onlyNamesAFile
        ? root.toString()
        : message.strip().replaceAll("\\s*\\R\\s*", " ");
  }
}
