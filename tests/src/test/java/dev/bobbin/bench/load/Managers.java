package dev.bobbin.bench.load;

import java.net.InetSocketAddress;
import java.util.List;

/** Where the managers listen. Callers are dealt out to them in turn. */
public record Managers(
    List<InetSocketAddress> trackers,
    List<InetSocketAddress> schedulers,
    List<InetSocketAddress> clients) {}
