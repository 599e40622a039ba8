package dev.bobbin.cli.master;

import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The variables by which the ranks of a gang find each other, as PyTorch names them. */
final class Rendezvous {
  private final List<String> hosts;
  private final String allHosts;

  /** Takes the host of each rank. */
  Rendezvous(List<String> hosts) {
    this.hosts = hosts;
    allHosts = String.join(",", hosts);
  }

  Map<String, String> variables(int rank, String port) {
    String host = hosts.get(rank);
    return Map.of(
        "RANK", String.valueOf(rank),
        "WORLD_SIZE", String.valueOf(hosts.size()),
        "LOCAL_RANK", String.valueOf(Collections.frequency(hosts.subList(0, rank), host)),
        "LOCAL_WORLD_SIZE", String.valueOf(Collections.frequency(hosts, host)),
        "MASTER_ADDR", hosts.get(0),
        "MASTER_PORT", port,
        "BOBBIN_HOSTS", allHosts);
  }
}
