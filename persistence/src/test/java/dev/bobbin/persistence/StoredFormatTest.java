package dev.bobbin.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Snapshot;
import dev.bobbin.engine.State;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Use;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * What is stored must open in every later release. {@code stored-format.txt} pins it, one type a
 * line, with the CBOR shown as JSON.
 */
class StoredFormatTest {
  private static final ObjectMapper CBOR = new CBORMapper();
  private static final ObjectMapper JSON = new ObjectMapper();

  @Test
  void everyEventAndEveryStateOnTheWayComesBackAsItWas() throws IOException {
    for (Histories.History<?> history : Histories.all()) {
      for (int i = 0; i < history.events().size(); i++) {
        Journaled event = journaled(history.events().get(i));
        assertThat(roundTrip(event)).isEqualTo(event);
        Snapshot snapshot = new Snapshot(7, history.after(i + 1));
        assertThat(roundTrip(snapshot)).usingRecursiveComparison().isEqualTo(snapshot);
      }
    }
  }

  @Test
  void aSnapshotAndTheEventsAfterItGiveTheSameStateAsAllTheEvents() throws IOException {
    for (Histories.History<?> history : Histories.all()) {
      assertResumes(history);
    }
  }

  @Test
  void theStoredNamesAndShapesAreThePinnedOnes() throws IOException {
    Map<String, String> current = new TreeMap<>();
    for (Histories.History<?> history : Histories.all()) {
      List<Object> stored =
          new ArrayList<>(history.events().stream().map(StoredFormatTest::journaled).toList());
      // Before the last events, which clear much of it.
      stored.add(new Snapshot(7, history.after(history.events().size() - 2)));
      for (Object value : stored) {
        current.putIfAbsent(
            StoredFormat.typeName(value), CBOR.readTree(StoredFormat.write(value)).toString());
      }
    }
    assertThat(current.keySet()).as("the types in Histories").isEqualTo(StoredFormat.typeNames());
    List<String> lines =
        current.entrySet().stream().map(entry -> entry.getKey() + " " + entry.getValue()).toList();
    assertThat(lines)
        .as("no Java name is stored, so that classes can move")
        .noneMatch(line -> line.contains("dev.bobbin"));
    Path written = Files.write(Path.of("target", "stored-format.txt"), lines);
    assertThat(pinned())
        .as(
            "If the change keeps old data readable, add the new lines from %s",
            written.toAbsolutePath())
        .containsAll(lines);
  }

  @Test
  void everyShapeThatWasEverPinnedStillOpens() throws IOException {
    assertThat(pinned()).isNotEmpty();
    for (String line : pinned()) {
      String[] parts = line.split(" ", 2);
      Object stored = StoredFormat.read(CBOR.writeValueAsBytes(JSON.readTree(parts[1])), parts[0]);
      assertThat(StoredFormat.typeName(stored)).isEqualTo(parts[0]);
      assertThat(stored)
          .as("A dropped field needs @JsonIgnoreProperties, or it passes for a newer one: %s", line)
          .hasFieldOrPropertyWithValue("partial", false);
    }
  }

  @Test
  void alikeContainersAreStoredByTheirDifferences() throws IOException {
    Random random = new Random(1);
    List<Allocation> granted = new ArrayList<>();
    List<Exit> ended = new ArrayList<>();
    List<Ask> asks = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      int odd = random.nextInt(100);
      ContainerKey id = new AppId(Histories.AT, 1).attempt(odd == 0 ? 1 : 2).container(i);
      granted.add(
          new Allocation(
              id,
              new Grant(
                  new RequestKey(odd == 1 ? 2 : 1, 0),
                  i < 500 ? "*" : "h" + i / 2,
                  Locality.ANY,
                  Resources.of(odd == 2 ? 2048 : 1024, 1),
                  "",
                  NodeId.parse("h" + i / 2 + ":1"),
                  "/r" + i / 50,
                  2),
              odd == 3));
      ended.add(
          new Exit(
              id,
              odd == 4 ? 1 : 0,
              odd == 5 ? "why" : "",
              odd > 90 ? new Use(i, odd, 7, -1) : null));
      asks.add(
          new Ask(
              new RequestKey(1, odd == 6 ? 1 : 0),
              "h" + i,
              "/r",
              odd,
              Resources.NONE,
              odd != 7,
              ""));
    }
    Journaled grants = journaled(new AttemptEvent.Granted(1, granted, true));
    Journaled exits =
        journaled(
            new AttemptEvent.ContainersChanged(
                ended.stream().map(Exit::container).toList(), ended));
    Journaled rows = journaled(new AttemptEvent.Allocated(1, asks, List.of(), List.of()));

    assertThat(roundTrip(grants)).isEqualTo(grants);
    assertThat(roundTrip(exits)).isEqualTo(exits);
    assertThat(roundTrip(rows)).isEqualTo(rows);
    assertThat(StoredFormat.write(rows)).hasSizeLessThan(15_000);
    assertThat(StoredFormat.write(grants).length + StoredFormat.write(exits).length)
        .isLessThan(30_000);
  }

  @Test
  void anUnknownTypeIsRefusedByName() {
    assertThatThrownBy(() -> StoredFormat.read(new byte[0], "app/FromTheFuture"))
        .hasMessage("The stored type \"app/FromTheFuture\" is unknown to this release.");
  }

  @SuppressWarnings("unchecked") // The copy has the type of the state that it was made from.
  private static <E> void assertResumes(Histories.History<E> history) throws IOException {
    int length = history.events().size();
    for (int i = 1; i < length; i++) {
      State<E> resumed =
          (State<E>) ((Snapshot) roundTrip(new Snapshot(7, history.after(i)))).state();
      history.events().subList(i, length).forEach(event -> resumed.apply(event, Histories.AT));
      assertThat(StoredFormat.write(resumed)).isEqualTo(StoredFormat.write(history.after(length)));
    }
  }

  private static List<String> pinned() throws IOException {
    try (InputStream file = StoredFormatTest.class.getResourceAsStream("/stored-format.txt")) {
      return new String(file.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    }
  }

  private static Journaled journaled(Object event) {
    return new Journaled(Histories.AT, 7, "Cause", event);
  }

  private static Object roundTrip(Object stored) throws IOException {
    return StoredFormat.read(StoredFormat.write(stored), StoredFormat.typeName(stored));
  }
}
