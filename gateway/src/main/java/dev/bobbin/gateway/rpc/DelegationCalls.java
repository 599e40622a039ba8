package dev.bobbin.gateway.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.service.admin.Delegations;
import dev.bobbin.persistence.UserTokenTable;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.CancelDelegationTokenRequest;
import org.apache.hadoop.yarn.api.protocolrecords.CancelDelegationTokenResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetDelegationTokenRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetDelegationTokenResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RenewDelegationTokenRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RenewDelegationTokenResponse;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.jspecify.annotations.Nullable;

/** The part of ApplicationClientProtocol that is about delegation tokens. */
public record DelegationCalls(RpcUsers users, Delegations delegations) {

  public void addTo(RpcMethods<ApplicationClientProtocol> rpc) {
    rpc.on(ApplicationClientProtocol::getDelegationToken).call(this::getDelegationToken);
    rpc.on(ApplicationClientProtocol::renewDelegationToken).call(this::renewDelegationToken);
    rpc.on(ApplicationClientProtocol::cancelDelegationToken).call(this::cancelDelegationToken);
  }

  private GetDelegationTokenResponse getDelegationToken(GetDelegationTokenRequest request)
      throws YarnException, IOException {
    UserGroupInformation real = requireNonNull(Server.getRemoteUser()).getRealUser();
    String renewer = requireNonNullElse(request.getRenewer(), "");
    UserTokenTable.Row row =
        delegations.issue(
            users.user(), real == null ? RpcUsers.name() : real.getShortUserName(), renewer);
    return GetDelegationTokenResponse.newInstance(Tokens.record(delegations.tokens().sign(row)));
  }

  private RenewDelegationTokenResponse renewDelegationToken(RenewDelegationTokenRequest request)
      throws YarnException, IOException {
    return RenewDelegationTokenResponse.newInstance(
        delegations.renew(users.user(), token(request.getDelegationToken())));
  }

  private CancelDelegationTokenResponse cancelDelegationToken(CancelDelegationTokenRequest request)
      throws YarnException, IOException {
    delegations.cancel(users.user(), token(request.getDelegationToken()));
    return CancelDelegationTokenResponse.newInstance();
  }

  private static Token<?> token(org.apache.hadoop.yarn.api.records.@Nullable Token given)
      throws YarnException {
    if (given == null
        || given.getIdentifier() == null
        || given.getPassword() == null
        || given.getKind() == null) {
      throw new YarnException("The request has no token.");
    }
    return ConverterUtils.convertFromYarn(given, new Text());
  }
}
