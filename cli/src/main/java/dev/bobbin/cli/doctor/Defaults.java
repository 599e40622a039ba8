package dev.bobbin.cli.doctor;

import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.WorkerKeys;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The settings that a site has left unset, and whose default in Bobbin is not YARN's. */
final class Defaults {
  private static final String CAPACITY = "yarn.scheduler.capacity.";

  private static final Map<String, String> FOR_ALL =
      Map.of(
          CommonKeys.AUTH.key(),
              "callers need a token or a Kerberos ticket, where YARN trusts them",
          ManagerKeys.ACLS_ENABLED.key(), "ACLs are on",
          ManagerKeys.ADMINS.key(), "only the manager's account administers, not everybody",
          ManagerKeys.MAX_MB.key(), "a container can be as large as the largest node, not 8 GB",
          ManagerKeys.MAX_VCORES.key(), "a container can have the largest node's vcores, not 4",
          ManagerKeys.MAX_PRIORITY.key(), "applications can have any priority, not only 0",
          WorkerKeys.MEMORY_MB.key(), "a worker offers 80% of its memory, not 8 GB",
          CommonKeys.LOG_RETENTION.key(), "logs stay for 30 days, not 3 hours");

  private static final Map<String, String> FOR_CAPACITY =
      Map.of(
          ManagerKeys.PREEMPTION.key(),
          "containers are preempted for queues below their guarantees",
          CAPACITY + "resource-calculator",
          "vcores count, and not memory alone",
          CAPACITY + "maximum-am-resource-percent",
          "masters can hold half of a queue, not a tenth",
          CAPACITY + "root.acl_administer_queue",
          "nobody administers the queues, not everybody");

  private Defaults() {}

  /** What Bobbin does, by key. */
  static Map<String, String> differing(Set<String> set, boolean fair) {
    Map<String, String> all = new TreeMap<>(FOR_ALL);
    if (!fair) {
      all.putAll(FOR_CAPACITY);
    }
    all.keySet().removeAll(set);
    return all;
  }
}
