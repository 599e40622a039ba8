package dev.bobbin.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenApiTest {
  @TempDir Path directory;

  @Test
  void everyRouteOfBobbinsOwnIsDescribedAndNoOther() throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      JsonNode document = manager.json("/api/v1/openapi.json");
      List<String> described = new ArrayList<>();
      document
          .get("paths")
          .properties()
          .forEach(
              path ->
                  path.getValue()
                      .fieldNames()
                      .forEachRemaining(
                          method ->
                              described.add(
                                  method.toUpperCase(Locale.ROOT) + " " + path.getKey())));

      assertThat(described)
          .containsExactlyInAnyOrderElementsOf(
              manager.routes().stream()
                  .filter(route -> route.matches("\\w+ /(api/.*|healthz|readyz|metrics)"))
                  .toList());
      assertThat(document.findValuesAsText("$ref"))
          .isNotEmpty()
          .allMatch(reference -> document.at(reference.substring(1)).isObject());
    }
  }
}
