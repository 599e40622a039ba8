package dev.bobbin.bench.load;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.proto.YarnProtos.FinalApplicationStatusProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.FinishApplicationMasterRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.FinishApplicationMasterResponseProto;

/** The master of a {@link Job}, which a manager has launched. */
final class JobMaster extends SimulatedMaster {

  private static final long UNREGISTER_AGAIN_MS = 100;

  private final SimulatedNode.Running own;
  private final Loop.Step done;
  private int reduces;

  JobMaster(
      int number, Site site, Token<?> token, Job job, SimulatedNode.Running own, Loop.Step done)
      throws IOException {
    super(number, site, token, job.beats());
    this.own = own;
    this.done = done;
    wants.addAll(List.of(new Wants(0, job.mapGb()), new Wants(1, 2 * job.mapGb())));
    for (int i = 0; i < job.maps(); i++) {
      wants
          .get(0)
          .add(
              random
                  .ints(job.replicas(), 0, site.nodes().size())
                  .mapToObj(site.nodes()::get)
                  .toList());
    }
    reduces = job.reduces();
    if (!job.staged()) {
      addReduces();
    }
  }

  private void addReduces() {
    for (; reduces > 0; reduces--) {
      wants.get(1).add(List.of());
    }
  }

  @Override
  boolean plan() throws IOException {
    if (wants.get(0).waiting() + wants.get(0).running == 0) {
      addReduces();
    }
    boolean busy = wants.stream().anyMatch(size -> size.waiting() + size.running > 0);
    if (!busy) {
      unregister();
    }
    return busy;
  }

  private void unregister() throws IOException {
    line.call(
        "finishApplicationMaster",
        FinishApplicationMasterRequestProto.newBuilder()
            .setFinalApplicationStatus(FinalApplicationStatusProto.APP_SUCCEEDED)
            .setDiagnostics("")
            .build(),
        FinishApplicationMasterResponseProto.parser(),
        response -> {
          if (response.getIsUnregistered()) {
            line.close();
            own.beatsLeft = 0;
            done.run();
          } else {
            site.loop().at(Loop.now() + UNREGISTER_AGAIN_MS, this::unregister);
          }
        });
  }
}
