package dev.bobbin.gateway.rpc;

import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.rpc.workers.WorkerCalls;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.model.NodeId;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerResponse;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.SignalContainerCommand;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.util.Records;

/**
 * The part of ApplicationClientProtocol that signals containers. The manager calls the worker
 * itself, so an answer means that the signal was sent.
 */
public record SignalCalls(Apps apps, WorkerCalls workers, AuditLog audit) {
  public void addTo(RpcMethods<ApplicationClientProtocol> rpc) {
    rpc.on(ApplicationClientProtocol::signalToContainer).call(this::signalToContainer);
  }

  private SignalContainerResponse signalToContainer(SignalContainerRequest request)
      throws YarnException, IOException {

    if (request.getCommand() == null) {
      throw new YarnException("The request names no signal.");
    }
    signal(RpcUsers.name(), request.getContainerId(), request.getCommand());
    return Records.newRecord(SignalContainerResponse.class);
  }

  public void signal(String user, ContainerId id, SignalContainerCommand command)
      throws YarnException, IOException {
    audit.run(
        user,
        "signal",
        id,
        command,
        () -> {
          AppView app =
              apps.find(Convert.knownApp(id.getApplicationAttemptId().getApplicationId()));
          NodeId node = apps.container(app, id).allocation().grant().node();
          try {
            workers.call(
                node,
                app.currentAttempt(),
                app.submission().user(),
                worker ->
                    worker.signalToContainer(SignalContainerRequest.newInstance(id, command)));
          } catch (IOException | YarnException e) {
            // As an IOException, the client would take it for this manager's failure, and signal
            // again.
            throw new YarnException(
                "Cannot signal %s on %s: %s".formatted(id, node, Causes.describe(e)));
          }
        });
  }
}
