package dev.bobbin.cli.master;

import dev.bobbin.wire.TaskNotes;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which of a job's tasks wait, run or are done, and what a container's end means for them. */
interface Work {
  /** Goes on where earlier masters were. Only the {@code inherited} containers still run. */
  void resume(List<TaskNotes.Earlier> earlier, Set<String> inherited);

  /** How many containers it could use now. */
  int wanted();

  /** The task of each of these containers, in their order. Those that are left out are surplus. */
  Map<String, Integer> assign(List<String> containers);

  boolean isRunning(String container);

  /** The task keeps the container until its end is reported, for it may have started after all. */
  void launchFailed(String container, String error);

  void ended(String container, int exitStatus, String diagnostics);

  /** The containers that have become useless since the last call. */
  List<String> takeUnwanted();

  /** Fails the tasks that wait, because no container will come for them. */
  void abandon(String why);

  boolean allEnded();

  boolean allSucceeded();

  float progress();

  /** A count on the first line, then the first failures. Empty if there were none. */
  String summary();
}
