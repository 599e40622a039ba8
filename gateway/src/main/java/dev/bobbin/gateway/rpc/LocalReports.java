package dev.bobbin.gateway.rpc;

import dev.bobbin.gateway.auth.rights.Guard;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.protocol.AppView;
import dev.bobbin.wire.RpcMethods;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportResponse;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.util.Records;

/** For Hadoop's code in this process that asks only how far applications have come. */
public final class LocalReports {
  private LocalReports() {}

  public static ApplicationClientProtocol of(AppTable table) {
    RpcMethods<ApplicationClientProtocol> rpc = new RpcMethods<>(ApplicationClientProtocol.class);
    rpc.on(ApplicationClientProtocol::getApplicationReport)
        .call(
            request -> {
              AppId id = Convert.knownApp(request.getApplicationId());
              AppView app =
                  Refusals.storing(() -> table.find(id))
                      .orElseThrow(
                          () -> new ApplicationNotFoundException(Guard.NO_HISTORY.formatted(id)));
              ApplicationReport report = Records.newRecord(ApplicationReport.class);
              report.setYarnApplicationState(YarnApplicationState.valueOf(app.phase().name()));
              return GetApplicationReportResponse.newInstance(report);
            });
    return rpc.behind((method, arguments) -> {});
  }
}
