package dev.bobbin.cli.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.Settings;
import java.util.Map;
import org.junit.jupiter.api.Test;

class IgnoredKeysTest {
  @Test
  void eachRoleListsOnlyItsOwnUnreadKeys() {
    Settings settings =
        Settings.load(
            null,
            Map.of(
                "yarn.resourcemanager.read", "1",
                "yarn.resourcemanager.unread", "1",
                "yarn.nodemanager.unread", "1",
                "bobbin.typo", "1",
                "yarn.application.classpath", "for clients",
                "yarn.app.mapreduce.am.env", "for clients",
                "fs.defaultFS", "file:///"));
    settings.text("yarn.resourcemanager.read");
    assertThat(IgnoredKeys.of(settings, Mode.MANAGER))
        .containsExactly("yarn.resourcemanager.unread", "bobbin.typo");
    assertThat(IgnoredKeys.of(settings, Mode.WORKER)).containsExactly("yarn.nodemanager.unread");
    assertThat(IgnoredKeys.of(settings, Mode.UP)).hasSize(3);
  }
}
