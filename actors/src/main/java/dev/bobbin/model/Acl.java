package dev.bobbin.model;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** An access list in Hadoop's form: {@code *}, or users, a space, and groups. */
public record Acl(List<String> users, List<String> groups) {
  public static final Acl EVERYONE = new Acl(List.of("*"), List.of());
  public static final Acl NOBODY = new Acl(List.of(), List.of());

  public static Acl parse(String text) {
    // A leading space means "no users", but a value that is indented on a line of its own does not.
    String line = text.contains("\n") || text.contains("\t") ? text.strip() : text;
    String tidy = line.replaceAll("\\s*,\\s*", ",").stripTrailing();
    if (tidy.strip().contains(" ")) {
      tidy = tidy.strip();
    }
    int space = tidy.indexOf(' ');
    return space < 0
        ? new Acl(names(tidy), List.of())
        : new Acl(names(tidy.substring(0, space)), names(tidy.substring(space)));
  }

  public boolean allows(Caller caller) {
    return caller.administrator()
        || users.contains("*")
        || groups.contains("*")
        || users.contains(caller.user())
        || !Collections.disjoint(groups, caller.groups());
  }

  @Override
  public String toString() {
    return String.join(",", users) + " " + String.join(",", groups);
  }

  private static List<String> names(String list) {
    return Arrays.stream(list.split("[,\\s]+")).filter(name -> !name.isEmpty()).toList();
  }
}
