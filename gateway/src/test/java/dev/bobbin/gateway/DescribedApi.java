package dev.bobbin.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import com.networknt.schema.ValidationMessage;
import java.net.http.HttpResponse;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Calls a manager, and holds each reply to the manager's own OpenAPI description. */
final class DescribedApi {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final TestManager manager;
  private final JsonNode document;
  private final Set<String> called = new HashSet<>();

  DescribedApi(TestManager manager) throws Exception {
    this.manager = manager;
    document =
        JSON.readTree(
            manager
                .get("/api/v1/openapi.json")
                .body()
                .replace("#/components/schemas/", "#/$defs/"));
    // Clients must expect new fields, so the description is open. This release must match it
    // exactly.
    close(document);
  }

  /**
   * As the owner. {@code route} is a method and a path, whose variables take the values in turn.
   */
  JsonNode call(String route, Object... values) throws Exception {
    return callWith(manager.token(manager.data.clientToken()).encodeToUrlString(), route, values);
  }

  /** For a reply that the CLI reads: it must come back whole from its record. */
  JsonNode read(Class<?> record, String route, Object... values) throws Exception {
    JsonNode reply = call(route, values);
    assertThat(JSON.writeValueAsString(JSON.treeToValue(reply, record)))
        .isEqualTo(reply.toString());
    return reply;
  }

  JsonNode send(String route, String body, Object... values) throws Exception {
    return exchange(
        manager.token(manager.data.clientToken()).encodeToUrlString(), route, body, values);
  }

  JsonNode callWith(String bearer, String route, Object... values) throws Exception {
    return exchange(bearer, route, "", values);
  }

  private JsonNode exchange(String bearer, String route, String body, Object... values)
      throws Exception {
    List<String> words = Splitter.onPattern("[ ?]").splitToList(route);
    String method = words.get(0);
    String target =
        route.substring(method.length() + 1).replaceAll("\\{\\w+}", "%s").formatted(values);
    HttpResponse<String> response = manager.http(method, target, bearer, body);
    assertThat(response.statusCode()).as("%s: %s", route, response.body()).isEqualTo(200);

    String type =
        response.headers().firstValue("Content-Type").orElseThrow().replaceFirst(";.*", "");
    JsonNode schema =
        document
            .path("paths")
            .path(words.get(1))
            .path(method.toLowerCase(Locale.ROOT))
            .at("/responses/200/content")
            .path(type)
            .path("schema");
    assertThat(schema.isObject()).as("%s is described as %s", route, type).isTrue();
    JsonNode reply =
        type.equals("application/json")
            ? JSON.readTree(response.body())
            : JSON.valueToTree(response.body());
    assertThat(faults(schema, reply)).as("%s: %s", route, reply).isEmpty();
    called.add(method + " " + words.get(1));
    return reply;
  }

  Set<String> called() {
    return called;
  }

  private Set<ValidationMessage> faults(JsonNode schema, JsonNode reply) {
    ObjectNode whole = schema.deepCopy();
    whole.set("$defs", document.at("/components/schemas"));
    return JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
        .getSchema(whole)
        .validate(reply);
  }

  private static void close(JsonNode node) {
    node.forEach(DescribedApi::close);
    if (node instanceof ObjectNode schema && schema.has("properties")) {
      schema.get("properties").fieldNames().forEachRemaining(schema.putArray("required")::add);
      schema.put("additionalProperties", false);
    }
  }
}
