package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Strings;
import dev.bobbin.cluster.queues.QueueEdit;
import dev.bobbin.settings.Causes;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import javax.xml.bind.JAXBContext;
import javax.xml.bind.JAXBException;
import javax.xml.bind.Unmarshaller;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.hadoop.util.XMLUtils;
import org.apache.hadoop.yarn.webapp.dao.QueueConfigInfo;
import org.apache.hadoop.yarn.webapp.dao.SchedConfUpdateInfo;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Document;
import org.xml.sax.SAXException;

/**
 * Reads a change to the queues in any of its three forms: YARN's JSON, its XML, and the JSON that
 * its command sends.
 */
final class QueueEdits {
  private static final Set<String> DOCUMENTED =
      Set.of("add-queue", "remove-queue", "update-queue", "global-updates", "subClusterId");
  private static final ObjectMapper JSON = new ObjectMapper();

  private QueueEdits() {}

  static QueueEdit of(Context context) throws IOException {
    if (String.valueOf(context.contentType()).contains("xml")) {
      return of(fromXml(Fields.body(context)));
    }
    Fields whole = Fields.of(context);
    Fields body = whole.get("sched-conf").isPresent() ? whole.get("sched-conf") : whole;
    if (body.json().properties().stream().allMatch(field -> DOCUMENTED.contains(field.getKey()))) {
      return new QueueEdit(
          body.get("remove-queue").items().stream().map(Fields::text).toList(),
          byQueue(body.get("add-queue")),
          byQueue(body.get("update-queue")),
          body.get("global-updates").entries(Fields::text));
    }
    try {
      return of(JSON.treeToValue(body.json(), SchedConfUpdateInfo.class));
    } catch (JsonProcessingException e) {
      throw new BadRequestResponse(
          "The body must have only add-queue, remove-queue, update-queue and global-updates.");
    }
  }

  private static Map<String, Map<String, String>> byQueue(Fields queues) {
    Map<String, Map<String, String>> all = new LinkedHashMap<>();
    queues
        .items()
        .forEach(
            queue ->
                keysOf(all, queue.get("queue-name").required().text())
                    .putAll(queue.get("params").entries(Fields::text)));
    return all;
  }

  private static SchedConfUpdateInfo fromXml(byte[] body) {
    try {
      Document document =
          XMLUtils.newSecureDocumentBuilderFactory()
              .newDocumentBuilder()
              .parse(new ByteArrayInputStream(body));
      Unmarshaller reader = JAXBContext.newInstance(SchedConfUpdateInfo.class).createUnmarshaller();
      // It would pass over an element that it does not know.
      reader.setEventHandler(unexpected -> false);
      return (SchedConfUpdateInfo) reader.unmarshal(document);
    } catch (IOException
        | JAXBException
        | ParserConfigurationException
        | SAXException
        | ClassCastException e) {
      throw new BadRequestResponse("The body is not a sched-conf in XML: " + Causes.describe(e));
    }
  }

  private static QueueEdit of(SchedConfUpdateInfo given) {
    return new QueueEdit(
        listOf(given.getRemoveQueueInfo()).stream().map(String::strip).toList(),
        byQueue(given.getAddQueueInfo()),
        byQueue(given.getUpdateQueueInfo()),
        withoutNulls(given.getGlobalParams()));
  }

  private static Map<String, Map<String, String>> byQueue(@Nullable List<QueueConfigInfo> queues) {
    Map<String, Map<String, String>> all = new LinkedHashMap<>();
    listOf(queues)
        .forEach(
            queue ->
                keysOf(all, Strings.nullToEmpty(queue.getQueue()))
                    .putAll(withoutNulls(queue.getParams())));
    return all;
  }

  private static Map<String, String> keysOf(Map<String, Map<String, String>> all, String path) {
    return all.computeIfAbsent(path.strip(), unused -> new HashMap<>());
  }

  private static <T> List<T> listOf(@Nullable List<T> items) {
    return items == null ? List.of() : items.stream().filter(Objects::nonNull).toList();
  }

  private static Map<String, String> withoutNulls(@Nullable Map<String, String> keys) {
    Map<String, String> all = new HashMap<>();
    if (keys != null) {
      keys.forEach((key, value) -> all.put(Strings.nullToEmpty(key), Strings.nullToEmpty(value)));
    }
    return all;
  }
}
