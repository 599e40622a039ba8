package dev.bobbin.bench.load;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.security.token.Token;

/** An unmanaged master that asks for a new container whenever one has completed. */
final class SteadyMaster extends SimulatedMaster {
  private final Load load;
  int outstanding;

  SteadyMaster(int number, Site site, Token<?> token, Load load) throws IOException {
    super(
        number,
        site,
        token,
        load.kind() == Load.Kind.LASTING || load.kind() == Load.Kind.FULL
            ? SimulatedNode.FOR_EVER
            : 0);
    this.load = load;
    outstanding = load.outstanding() / load.applications();
    for (int memoryGb :
        load.mixed() ? List.of(4, 2, 1) : List.of(load.kind() == Load.Kind.FULL ? Load.SLOTS : 1)) {
      wants.add(new Wants(wants.size(), memoryGb));
    }
  }

  boolean hasAll() {
    return wants.stream().mapToInt(size -> size.running).sum() >= outstanding;
  }

  @Override
  boolean plan() {
    for (Wants size : wants) {
      while (size.waiting() + (load.kind() == Load.Kind.BACKLOG ? 0 : size.running)
          < outstanding / wants.size()) {
        size.add(
            load.mixed() && random.nextBoolean()
                ? List.of(site.nodes().get(random.nextInt(site.nodes().size())))
                : List.of());
      }
    }
    return true;
  }
}
