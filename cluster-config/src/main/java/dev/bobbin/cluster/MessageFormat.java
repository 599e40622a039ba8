package dev.bobbin.cluster;

import static java.util.Objects.requireNonNull;

import akka.serialization.SerializerWithStringManifest;
import akka.serialization.jackson.AkkaTypedJacksonModule;
import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import com.google.common.collect.ImmutableBiMap;
import dev.bobbin.entity.Envelope;
import dev.bobbin.model.Refusal;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.Invariants;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AskAgain;
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.Draining;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.NodeOrders;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.protocol.Registration;
import dev.bobbin.protocol.Restored;
import dev.bobbin.protocol.Submission;
import dev.bobbin.protocol.TypeNames;
import dev.bobbin.queue.Queues;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.TreeMap;

/**
 * The bytes of commands and replies between managers: CBOR, under names that owe nothing to Java's
 * packages. Unknown fields are read past, so that a release can add some during a rolling upgrade.
 */
public final class MessageFormat extends SerializerWithStringManifest {
  static final ImmutableBiMap<String, Class<?>> MANIFESTS =
      ImmutableBiMap.<String, Class<?>>builder()
          .put("envelope", Envelope.class)
          .put("ask-again", AskAgain.class)
          .put("busy", Busy.class)
          .put("done", Done.class)
          .put("refusal", Refusal.class)
          .put("app", AppView.class)
          .put("submission", Submission.class)
          .put("attempt", AttemptView.class)
          .put("delivery", Delivery.class)
          .put("registration", Registration.class)
          .put("orders", NodeOrders.class)
          .put("draining", Draining.class)
          .put("restored", Restored.class)
          .put("cluster", ClusterView.class)
          .put("violations", Invariants.Violations.class)
          .put("placed", Placed.class)
          .put("queues", Queues.class)
          .put("queue-source", QueueSource.class)
          .put("standings", Standings.class)
          .build();

  private static final int IDENTIFIER = 7002;

  private final ObjectMapper mapper =
      CBORMapper.builder()
          .addModule(new AkkaTypedJacksonModule())
          .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  public MessageFormat() {
    commands().forEach((name, type) -> mapper.registerSubtypes(new NamedType(type, name)));
  }

  static Map<String, Class<?>> commands() {
    Map<String, Class<?>> all =
        new TreeMap<>(TypeNames.of(Kind.SCHEDULER, Kind.SCHEDULER.commands()));
    Kind.SHARDED.forEach(kind -> all.putAll(TypeNames.of(kind, kind.commands())));
    return all;
  }

  @Override
  public int identifier() {
    return IDENTIFIER;
  }

  @Override
  public String manifest(Object message) {
    return requireNonNull(
        MANIFESTS.inverse().get(message.getClass()), () -> message.getClass() + " has no name");
  }

  @Override
  public byte[] toBinary(Object message) {
    try {
      return mapper.writeValueAsBytes(message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Akka drops a message for which this throws, and keeps the connection. */
  @Override
  public Object fromBinary(byte[] bytes, String manifest) throws NotSerializableException {
    Class<?> type = MANIFESTS.get(manifest);
    if (type == null) {
      throw new NotSerializableException("This release knows no message called " + manifest);
    }
    try {
      return mapper.readValue(bytes, type);
    } catch (IOException e) {
      // The parser's words could quote a secret.
      throw new NotSerializableException("This release cannot read another manager's " + manifest);
    }
  }
}
