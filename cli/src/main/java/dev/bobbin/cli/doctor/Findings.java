package dev.bobbin.cli.doctor;

import dev.bobbin.cli.text.Printable;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import java.io.IOException;

/** What the doctor has found. Each finding is printed as it is made. */
public final class Findings {
  /** One check. It returns what it saw, or throws with what is wrong. */
  interface Check {
    String run() throws IOException;
  }

  private int problems;

  public int problems() {
    return problems;
  }

  boolean check(String subject, Check check) {
    try {
      print("ok  ", subject, check.run());
      return true;
    } catch (SetupException | StorageException | IOException e) {
      problems++;
      print(
          "FAIL",
          subject,
          e instanceof IOException ? Causes.describe(e) : String.valueOf(e.getMessage()));
      return false;
    }
  }

  void note(String subject, String text) {
    print("note", subject, text);
  }

  private static void print(String verdict, String subject, String text) {
    System.out.println(Printable.line("%s  %s: %s".formatted(verdict, subject, text)));
  }
}
