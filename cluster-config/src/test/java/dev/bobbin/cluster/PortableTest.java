package dev.bobbin.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.Behaviors;
import akka.serialization.Serialization;
import akka.serialization.SerializationExtension;
import akka.serialization.Serializers;
import com.typesafe.config.ConfigFactory;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.Row;
import dev.bobbin.entity.Envelope;
import dev.bobbin.model.Reply;
import dev.bobbin.protocol.AttemptCommand.ConfirmedAllocate;
import dev.bobbin.protocol.Command;
import dev.bobbin.queue.Growth;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Every command and reply can travel between managers, under the cluster's own Akka settings. */
class PortableTest {

  /** A queue holds queues, so lists are empty from here down. */
  private static final int MAX_DEPTH = 8;

  private static ActorSystem<Object> system;

  private int counter;

  @BeforeAll
  static void start() {
    system =
        ActorSystem.create(
            Behaviors.ignore(),
            "portable",
            ConfigFactory.parseString("akka.actor.provider = local")
                .withFallback(AkkaSettings.from(Settings.load(null, Map.of()), false)));
  }

  @AfterAll
  static void stop() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }

  @Test
  void everyCommandArrivesAsItWasSent() throws Exception {
    for (Class<?> type : MessageFormat.commands().values()) {
      Envelope<?> sent =
          new Envelope<>((Command) sample(type, 0), system.<Reply>unsafeUpcast(), "sender", 7);
      Envelope<?> arrived = (Envelope<?>) carry(sent);
      assertThat(arrived).usingRecursiveComparison().ignoringFields("replyTo").isEqualTo(sent);
      assertThat(arrived.replyTo().path()).isEqualTo(system.path());
    }
  }

  @Test
  void everyReplyArrivesAsItWasSent() throws Exception {
    for (Class<?> type :
        MessageFormat.MANIFESTS.values().stream().filter(Reply.class::isAssignableFrom).toList()) {
      Object sent = sample(type, 0);
      assertThat(carry(sent)).usingRecursiveComparison().isEqualTo(sent);
    }
  }

  @Test
  void theNamesOnTheWireAreThePinnedOnes() throws IOException {
    assertThat(
            Stream.concat(
                MessageFormat.MANIFESTS.keySet().stream(),
                MessageFormat.commands().keySet().stream()))
        .as(
            "A rolling upgrade needs every name to stay. Keep a renamed record's with @JsonTypeName.")
        .containsExactlyInAnyOrderElementsOf(
            Files.readAllLines(Path.of("src/test/resources/message-names.txt")));
  }

  private static Object carry(Object message) {
    Serialization serialization = SerializationExtension.get(system);
    var serializer = serialization.findSerializerFor(message);
    assertThat(
            Serializers.manifestFor(serializer, message)
                + new String(serialization.serialize(message).get(), StandardCharsets.ISO_8859_1))
        .doesNotContain("dev.bobbin");
    return serialization
        .deserialize(
            serialization.serialize(message).get(),
            serializer.identifier(),
            Serializers.manifestFor(serializer, message))
        .get();
  }

  /** A value of the type with something different in every field. */
  private Object sample(Type type, int depth) throws ReflectiveOperationException {
    if (type instanceof ParameterizedType generic) {
      Type[] of = generic.getActualTypeArguments();
      if (generic.getRawType() == Map.class) {
        return depth > MAX_DEPTH
            ? Map.of()
            : Map.of(sample(of[0], depth + 1), sample(of[1], depth + 1));
      }
      return depth > MAX_DEPTH ? List.of() : List.of(sample(of[0], depth + 1));
    }
    Class<?> plain = (Class<?>) type;
    if (plain == Growth.class && depth > 2) {
      return null;
    }
    if (plain.isRecord()) {
      RecordComponent[] components = plain.getRecordComponents();
      Object[] values = new Object[components.length];
      for (int i = 0; i < values.length; i++) {
        values[i] = sample(components[i].getGenericType(), depth + 1);
      }
      return plain
          .getConstructor(
              Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new))
          .newInstance(values);
    }
    int next = ++counter;
    return plain.isEnum()
        ? plain.getEnumConstants()[1]
        : switch (plain.getSimpleName()) {
          case "String" -> "täxt " + next;
          case "boolean" -> true;
          case "int", "Integer" -> Integer.valueOf(next);
          case "long", "Long" -> Long.valueOf(next + (1L << 40));
          case "float" -> Float.valueOf(next / 3f);
          case "double", "Double" -> Double.valueOf(next / 3.0);
          case "Request" -> new Request(Map.of("h1", (Row) sample(Row.class, depth)));
          case "Command" -> sample(ConfirmedAllocate.class, depth);
          default -> throw new AssertionError("No sample of " + plain);
        };
  }
}
