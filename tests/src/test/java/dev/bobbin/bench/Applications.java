package dev.bobbin.bench;

import dev.bobbin.harness.Cluster;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.apache.hadoop.yarn.util.Records;

/** Submits over the client protocol itself, without the stock client's pauses. */
record Applications(ApplicationClientProtocol client) {
  ApplicationSubmissionContext create(List<String> command) throws Exception {
    ApplicationSubmissionContext context = Records.newRecord(ApplicationSubmissionContext.class);
    context.setApplicationId(
        client.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId());
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(Map.of(), Map.of(), command, null, null, null));
    context.setResource(Resource.newInstance(1024, 1));
    context.setMaxAppAttempts(1);
    context.setUnmanagedAM(command.isEmpty());
    return context;
  }

  void submit(ApplicationSubmissionContext context) throws Exception {
    client.submitApplication(SubmitApplicationRequest.newInstance(context));
  }

  ApplicationReport report(ApplicationId id) throws Exception {
    return client
        .getApplicationReport(GetApplicationReportRequest.newInstance(id))
        .getApplicationReport();
  }

  /** Gives the masters' tokens. The applications are dealt out to the queues in turn. */
  List<Token<?>> unmanaged(int count, List<String> queues) throws Exception {
    List<ApplicationId> ids = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      ApplicationSubmissionContext context = create(List.of());
      context.setQueue(queues.get(i % queues.size()));
      submit(context);
      ids.add(context.getApplicationId());
    }
    List<Token<?>> tokens = new ArrayList<>();
    for (ApplicationId id : ids) {
      ApplicationReport report =
          Cluster.patiently()
              .pollInSameThread()
              .until(() -> report(id), ready -> ready.getAMRMToken() != null);
      tokens.add(ConverterUtils.convertFromYarn(report.getAMRMToken(), new Text()));
    }
    return tokens;
  }

  /** Runs the work on so many threads at once, and throws what any of them has. */
  static void inThreads(int count, Callable<Void> work) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      for (Future<Void> done : threads.invokeAll(Collections.nCopies(count, work))) {
        done.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }
}
