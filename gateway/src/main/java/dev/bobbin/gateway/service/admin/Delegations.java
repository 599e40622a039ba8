package dev.bobbin.gateway.service.admin;

import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.Identity;
import dev.bobbin.gateway.auth.tokens.UserTokens;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.persistence.UserTokenTable;
import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.security.HadoopKerberosName;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Issues, renews and cancels the delegation tokens that users ask for. */
public record Delegations(UserTokens tokens, AuditLog audit) {
  private static final int MAX_RENEWER_LENGTH = 256;

  /** {@code issuer} is the proxy user, if there is one. */
  public UserTokenTable.Row issue(Identity who, String issuer, String renewer)
      throws YarnException, IOException {
    return audit.call(
        who.user(),
        "get-delegation-token",
        who.user(),
        "renewer " + renewer,
        () -> tokens.delegate(proven(who), issuer, shortName(renewer)));
  }

  /** Gives the new expiry. */
  public long renew(Identity who, Token<?> token) throws YarnException, IOException {
    String user = proven(who).user();
    UserTokenTable.Row row = delegation(token);
    if (!user.equals(row.renewer())) {
      throw Refusals.denied(
          "User %s may not renew token %d, whose renewer is \"%s\"."
              .formatted(user, row.id(), row.renewer()));
    }
    return tokens.renew(row);
  }

  public void cancel(Identity who, Token<?> token) throws YarnException, IOException {
    UserTokenTable.Row row = delegation(token);
    audit.run(
        who.user(),
        "revoke-token",
        row.id(),
        "",
        () -> {
          String user = proven(who).user();
          if (!user.equals(row.user()) && !user.equals(row.renewer())) {
            throw Refusals.denied(
                "User %s may not cancel token %d, which belongs to %s."
                    .formatted(user, row.id(), row.user()));
          }
          tokens.revoke(List.of(row.id()));
        });
  }

  /** Otherwise a token could prolong itself for ever, and a claimed name become a proven one. */
  private static Identity proven(Identity who) throws YarnException {
    if (!who.isFirstHand() && who.proof() != Identity.Proof.PROXY) {
      throw new YarnException(
          "Delegation tokens are got, renewed and cancelled with a Kerberos ticket or a user's own token, and this call has neither.");
    }
    return who;
  }

  private UserTokenTable.Row delegation(Token<?> token) throws YarnException, IOException {
    UserTokenTable.Row row = tokens.find(token);
    if (row.kind() != UserTokenTable.Kind.DELEGATION) {
      throw new YarnException(
          "Token %d is not a delegation token. It needs no renewal, and \"bobbin token revoke\" ends it."
              .formatted(row.id()));
    }
    return row;
  }

  private static String shortName(String renewer) throws YarnException {
    try {
      if (renewer.length() > MAX_RENEWER_LENGTH || renewer.indexOf('\0') >= 0) {
        throw new IOException(
            "the limit is %d characters, and NUL is not allowed".formatted(MAX_RENEWER_LENGTH));
      }
      return new HadoopKerberosName(renewer).getShortName();
    } catch (IOException | IllegalArgumentException e) {
      throw new YarnException("The renewer is not a user's name: " + Causes.describe(e));
    }
  }
}
