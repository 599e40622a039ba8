package dev.bobbin.bench.load;

import dev.bobbin.wire.HttpCall;
import dev.bobbin.worker.tracker.Samples;
import dev.bobbin.worker.tracker.UsagePublisher;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.AppCollectorDataProto;
import org.apache.hadoop.yarn.server.api.records.impl.pb.AppCollectorDataPBImpl;

/**
 * Sends containers' samples to their collectors, with the worker's own requests, off the
 * generator's thread.
 */
final class UsageWrites implements AutoCloseable {
  private final ExecutorService threads = Executors.newFixedThreadPool(2);
  private volatile IOException failure;

  void send(AppCollectorDataProto collector, ContainerId container, List<Samples.Point> points)
      throws IOException {
    if (failure != null) {
      throw failure;
    }
    HttpCall call =
        UsagePublisher.call(
            container.getApplicationAttemptId().getApplicationId(),
            new AppCollectorDataPBImpl(collector),
            System.getProperty("user.name"),
            Map.of(container, points));
    threads.execute(
        () -> {
          try {
            HttpCall.Answer answer = call.sendTo(collector.getAppCollectorAddr());
            failure =
                answer.isOk() ? failure : new IOException("A collector answered " + answer.text());
          } catch (IOException managerIsDown) {
            // A worker, too, goes on.
          }
        });
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
