package dev.bobbin.gateway.yarnrest;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.gateway.auth.Identity;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.admin.Delegations;
import dev.bobbin.persistence.UserTokenTable;
import dev.bobbin.wire.TokenBytes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** The part of YARN's REST API that is about delegation tokens. */
public record DelegationRest(Delegations delegations) implements Consumer<RoutesConfig> {
  private static final String PATH = "/delegation-token";
  private static final String HEADER = "Hadoop-YARN-RM-Delegation-Token";

  private interface Use {
    @Nullable JsonNode of(Identity who, Token<?> token) throws YarnException, IOException;
  }

  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    routes.add(HandlerType.POST, PATH, this::issue);
    routes.add(
        HandlerType.POST,
        PATH + "/expiration",
        withToken(
            (who, token) -> Shapes.object().put("expiration-time", delegations.renew(who, token))));
    routes.add(
        HandlerType.DELETE,
        PATH,
        withToken(
            (who, token) -> {
              delegations.cancel(who, token);
              return null;
            }));
  }

  private JsonNode issue(Context context) throws YarnException, IOException {
    UserTokenTable.Row row =
        delegations.issue(
            WebUsers.identity(context),
            WebUsers.of(context),
            Fields.of(context).get("renewer").required().text());
    Token<?> token = delegations.tokens().sign(row);
    context.header("Cache-Control", "no-store");
    return Shapes.object()
        .put("token", token.encodeToUrlString())
        .put("renewer", row.renewer())
        .put("owner", row.user())
        .put("kind", token.getKind().toString())
        .put("expiration-time", row.expiresAt())
        .put("max-validity", row.maxDate());
  }

  private static YarnRoutes.JsonRoute withToken(Use use) {
    return context -> {
      Token<?> token;
      try {
        token = TokenBytes.token(requireNonNullElse(context.header(HEADER), "").strip());
      } catch (IOException e) {
        throw new BadRequestResponse(
            "The header %s must hold a token in Hadoop's URL form.".formatted(HEADER));
      }
      try {
        return use.of(WebUsers.identity(context), token);
      } catch (SecretManager.InvalidToken e) {
        throw new BadRequestResponse(String.valueOf(e.getMessage()));
      }
    };
  }
}
