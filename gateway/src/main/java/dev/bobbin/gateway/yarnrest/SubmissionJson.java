package dev.bobbin.gateway.yarnrest;

import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.URL;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.util.UnitsConversionUtil;

/** Turns a submission in YARN's JSON into the record that RPC carries, which is checked as one. */
final class SubmissionJson {
  private SubmissionJson() {}

  static ApplicationSubmissionContextProto parse(Fields body) throws IOException, YarnException {
    if (body.get("reservation-id").isPresent()) {
      throw Refusals.unsupported("reservations (reservation-id)");
    }
    ApplicationSubmissionContextPBImpl context = new ApplicationSubmissionContextPBImpl();
    context.setApplicationId(
        Convert.yarn(Parameters.appId(body.get("application-id").required().text())));
    context.setApplicationName(body.get("application-name").text());
    context.setApplicationType(body.get("application-type").text());
    context.setQueue(body.get("queue").text());
    context.setPriority(Priority.newInstance(body.get("priority").integer(-1)));
    context.setUnmanagedAM(body.get("unmanaged-AM").flag(false));
    context.setMaxAppAttempts(body.get("max-app-attempts").integer(0));
    context.setCancelTokensWhenComplete(body.get("cancel-tokens-when-complete").flag(true));
    context.setKeepContainersAcrossApplicationAttempts(
        body.get("keep-containers-across-application-attempts").flag(false));
    context.setAttemptFailuresValidityInterval(
        body.get("attempt-failures-validity-interval").number(-1));
    context.setAMContainerSpec(launch(body.get("am-container-spec")));
    Fields logs = body.get("log-aggregation-context");
    if (logs.isPresent()) {
      context.setLogAggregationContext(
          LogAggregationContext.newInstance(
              logs.get("log-include-pattern").text(),
              logs.get("log-exclude-pattern").text(),
              logs.get("rolled-log-include-pattern").text(),
              logs.get("rolled-log-exclude-pattern").text()));
    }
    if (body.get("app-node-label-expression").isPresent()) {
      context.setNodeLabelExpression(body.get("app-node-label-expression").text());
    }
    ApplicationSubmissionContextProto.Builder proto = context.getProto().toBuilder();
    body.get("application-tags")
        .get("tag")
        .items()
        .forEach(tag -> proto.addApplicationTags(tag.text().toLowerCase(Locale.ROOT)));
    if (body.get("resource").isPresent()) {
      proto.setResource(resource(body.get("resource")));
      Fields label = body.get("am-container-node-label-expression");
      if (label.isPresent()) {
        proto
            .addAmContainerResourceRequestBuilder()
            .setResourceName(ResourceRequest.ANY)
            .setNumContainers(1)
            .setCapability(proto.getResource())
            .setNodeLabelExpression(label.text());
      }
    }
    return proto.build();
  }

  static ResourceProto resource(Fields size) {
    ResourceProto.Builder proto =
        ResourceProto.newBuilder()
            .setMemory(size.get("memory").number(0))
            .setVirtualCores(size.get("vCores").integer(1));
    for (Fields named : size.get("resourceInformations").get("resourceInformation").items()) {
      String units = named.get("units").text();
      if (!UnitsConversionUtil.KNOWN_UNITS.contains(units)) {
        throw named.get("units").wrong("one of " + UnitsConversionUtil.KNOWN_UNITS);
      }
      proto.addResourceValueMap(
          ResourceInformationProto.newBuilder()
              .setKey(named.get("name").required().text())
              .setValue(named.get("value").number(0))
              .setUnits(units));
    }
    return proto.build();
  }

  private static ContainerLaunchContext launch(Fields spec) throws IOException {
    Map<ApplicationAccessType, String> acls = new EnumMap<>(ApplicationAccessType.class);
    spec.get("application-acls")
        .entries(Fields::text)
        .forEach(
            (type, acl) ->
                acls.put(
                    Parameters.constant("application-acls", type, ApplicationAccessType.class),
                    acl));
    Credentials credentials = new Credentials();
    spec.get("credentials")
        .get("tokens")
        .entries(SubmissionJson::token)
        .forEach((alias, token) -> credentials.addToken(new Text(alias), token));
    spec.get("credentials")
        .get("secrets")
        .entries(Fields::base64)
        .forEach((alias, secret) -> credentials.addSecretKey(new Text(alias), secret));
    return ContainerLaunchContext.newInstance(
        spec.get("local-resources").entries(SubmissionJson::localResource),
        spec.get("environment").entries(Fields::text),
        spec.get("commands").get("command").items().stream().map(Fields::text).toList(),
        spec.get("service-data").entries(data -> ByteBuffer.wrap(data.base64())),
        ByteBuffer.wrap(TokenBytes.bytes(credentials)),
        acls);
  }

  private static Token<TokenIdentifier> token(Fields encoded) {
    try {
      return TokenBytes.token(encoded.text());
    } catch (IOException e) {
      throw encoded.wrong("a token in Hadoop's URL form");
    }
  }

  private static LocalResource localResource(Fields file) {
    Fields location = file.get("resource").required();
    try {
      return LocalResource.newInstance(
          URL.fromURI(new URI(location.text())),
          file.get("type").constant(LocalResourceType.class),
          file.get("visibility").constant(LocalResourceVisibility.class),
          file.get("size").number(0),
          file.get("timestamp").number(0),
          file.get("pattern").isPresent() ? file.get("pattern").text() : null);
    } catch (URISyntaxException e) {
      throw location.wrong("a URI");
    }
  }
}
