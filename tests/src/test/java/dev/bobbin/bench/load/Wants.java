package dev.bobbin.bench.load;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;

/** A master's unmet tasks of one size, kept as the rows that the stock client would send. */
final class Wants {
  /** The tasks that one row counts. Met ones leave its line when they reach the front. */
  private static final class Place {
    final String name;
    final Deque<Task> line = new ArrayDeque<>();
    int count;
    boolean changed;

    Place(String name) {
      this.name = name;
    }
  }

  private static final class Task {
    final List<Place> places = new ArrayList<>(1);
    boolean met;
  }

  final ResourceProto size;
  private final PriorityProto priority;
  private final Map<String, Place> places = new HashMap<>();
  private final Place anywhere = new Place("*");
  private final List<Place> changed = new ArrayList<>();
  int running;

  Wants(int priority, int memoryGb) {
    this.priority = PriorityProto.newBuilder().setPriority(priority).build();
    size = ResourceProto.newBuilder().setMemory(memoryGb * 1024L).setVirtualCores(1).build();
  }

  int waiting() {
    return anywhere.count;
  }

  void add(List<SimulatedNode> preferred) {
    Task task = new Task();
    task.places.add(anywhere);
    for (SimulatedNode node : preferred) {
      for (String name : List.of(node.host, node.rack)) {
        Place place = places.computeIfAbsent(name, Place::new);
        if (!task.places.contains(place)) {
          task.places.add(place);
        }
      }
    }
    task.places.forEach(
        place -> {
          place.line.add(task);
          change(place, 1);
        });
  }

  /**
   * Meets the nearest task. False if there is none: stock YARN also grants containers that are no
   * longer wanted.
   */
  boolean granted(SimulatedNode node, Tally tally) {
    Task task = first(places.get(node.host));
    tally.nodeLocal += task == null ? 0 : 1;
    task = task != null ? task : first(places.get(node.rack));
    task = task != null ? task : first(anywhere);
    if (task == null) {
      return false;
    }
    tally.preferring += task.places.size() > 1 ? 1 : 0;
    task.met = true;
    task.places.forEach(place -> change(place, -1));
    return true;
  }

  void moveChangesTo(AllocateRequestProto.Builder request) {
    // The stock client sorts them, so their order says nothing of which belong to one task.
    changed.sort(Comparator.comparing(place -> place.name));
    for (Place place : changed) {
      request.addAsk(
          ResourceRequestProto.newBuilder()
              .setResourceName(place.name)
              .setPriority(priority)
              .setCapability(size)
              .setNumContainers(place.count)
              .setAllocationRequestId(0));
      place.changed = false;
      first(place);
    }
    changed.clear();
  }

  private static Task first(Place place) {
    while (place != null && !place.line.isEmpty() && place.line.element().met) {
      place.line.remove();
    }
    return place == null ? null : place.line.peek();
  }

  private void change(Place place, int by) {
    place.count += by;
    if (!place.changed) {
      place.changed = true;
      changed.add(place);
    }
  }
}
