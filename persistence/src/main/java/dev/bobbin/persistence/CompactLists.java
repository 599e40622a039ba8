package dev.bobbin.persistence;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.fasterxml.jackson.databind.cfg.MapperBuilder;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Use;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stores the lists that have an entry for every container by their differences. An entry that is
 * like the one before it starts with a number, that of its container, and any other is stored
 * whole. That is about a fifth of the bytes.
 */
final class CompactLists {
  private CompactLists() {}

  static <B extends MapperBuilder<?, B>> B in(B builder) {
    return builder
        .addMixIn(AttemptEvent.Granted.class, OfGranted.class)
        .addMixIn(AttemptEvent.ContainersChanged.class, OfChanged.class)
        .addMixIn(AttemptEvent.Allocated.class, OfAllocated.class);
  }

  abstract static class OfGranted {
    @JsonSerialize(using = GrantWriter.class)
    @JsonDeserialize(using = GrantReader.class)
    abstract List<Allocation> containers();
  }

  abstract static class OfChanged {
    @JsonSerialize(using = ExitWriter.class)
    @JsonDeserialize(using = ExitReader.class)
    abstract List<Exit> ended();

    @JsonSerialize(using = KeyWriter.class)
    @JsonDeserialize(using = KeyReader.class)
    abstract List<ContainerKey> running();
  }

  abstract static class OfAllocated {
    @JsonSerialize(using = AskWriter.class)
    @JsonDeserialize(using = AskReader.class)
    abstract List<Ask> asks();
  }

  /** Short form: the number. */
  private static final class KeyWriter extends Writer<ContainerKey> {
    @Override
    boolean writeShort(ContainerKey last, ContainerKey next, JsonGenerator out) throws IOException {
      boolean alike = next.attempt().equals(last.attempt());
      if (alike) {
        out.writeNumber(next.number());
      }
      return alike;
    }
  }

  private static final class KeyReader extends Reader<ContainerKey> {
    KeyReader() {
      super(ContainerKey.class);
    }

    @Override
    ContainerKey readShort(ContainerKey last, JsonParser in) throws IOException {
      return last.attempt().container(in.getLongValue());
    }
  }

  /** Short form: the count, the name and the rack, in line. */
  private static final class AskWriter extends Writer<Ask> {
    @Override
    boolean writeShort(Ask last, Ask next, JsonGenerator out) throws IOException {
      if (!next.equals(like(last, next.count(), next.name(), next.rack()))) {
        return false;
      }
      out.writeNumber(next.count());
      out.writeString(next.name());
      out.writeString(next.rack());
      return true;
    }
  }

  private static final class AskReader extends Reader<Ask> {
    AskReader() {
      super(Ask.class);
    }

    @Override
    Ask readShort(Ask last, JsonParser in) throws IOException {
      return like(
          last,
          in.getIntValue(),
          requireNonNull(in.nextTextValue()),
          requireNonNull(in.nextTextValue()));
    }
  }

  /**
   * Short form: the number, node, rack and HTTP port, in line. On the same node as the last, the
   * complement of the number alone. The port is complemented if its row is its host.
   */
  private static final class GrantWriter extends Writer<Allocation> {
    @Override
    boolean writeShort(Allocation last, Allocation next, JsonGenerator out) throws IOException {
      Grant grant = next.grant();
      if (grant.httpPort() < 0) {
        return false;
      }

      boolean moved =
          !next.equals(
              like(
                  last,
                  next.id().number(),
                  grant.node(),
                  grant.rack(),
                  grant.httpPort(),
                  last.grant().row()));
      // A container on a host that its request names is paid for by that host's row.
      if (moved
          && !next.equals(
              like(
                  last,
                  next.id().number(),
                  grant.node(),
                  grant.rack(),
                  grant.httpPort(),
                  grant.host()))) {
        return false;
      }
      if (next.equals(like(last, next.id().number()))) {
        out.writeNumber(~next.id().number());
        return true;
      }
      out.writeNumber(next.id().number());
      out.writeString(grant.node().toString());
      out.writeString(grant.rack());
      out.writeNumber(moved ? ~grant.httpPort() : grant.httpPort());
      return true;
    }
  }

  private static final class GrantReader extends Reader<Allocation> {
    GrantReader() {
      super(Allocation.class);
    }

    @Override
    Allocation readShort(Allocation last, JsonParser in) throws IOException {
      long number = in.getLongValue();
      if (number < 0) {
        return like(last, ~number);
      }
      NodeId node = NodeId.parse(requireNonNull(in.nextTextValue()));
      String rack = requireNonNull(in.nextTextValue());
      int port = in.nextIntValue(0);
      return port < 0
          ? like(last, number, node, rack, ~port, node.host())
          : like(last, number, node, rack, port, last.grant().row());
    }
  }

  /** Short form: the number; or its complement, and the four figures of its use. */
  private static final class ExitWriter extends Writer<Exit> {
    @Override
    boolean writeShort(Exit last, Exit next, JsonGenerator out) throws IOException {
      long number = next.container().number();
      Use use = next.use();
      if (!next.equals(like(last, number, use)) || (use != null && use.localizingMs() != 0)) {
        return false;
      }
      for (long figure :
          use == null
              ? new long[] {number}
              : new long[] {~number, use.peakKb(), use.meanKb(), use.peakCpu(), use.meanCpu()}) {
        out.writeNumber(figure);
      }
      return true;
    }
  }

  private static final class ExitReader extends Reader<Exit> {
    ExitReader() {
      super(Exit.class);
    }

    @Override
    Exit readShort(Exit last, JsonParser in) throws IOException {
      long number = in.getLongValue();
      return number >= 0
          ? like(last, number, null)
          : like(
              last,
              ~number,
              new Use(
                  in.nextLongValue(0),
                  in.nextLongValue(0),
                  in.nextLongValue(0),
                  in.nextLongValue(0)));
    }
  }

  private static Allocation like(
      Allocation last, long number, NodeId node, String rack, int httpPort, String row) {
    Grant grant = last.grant();
    return new Allocation(
        last.id().attempt().container(number),
        new Grant(
            grant.key(), row, grant.locality(), grant.size(), grant.label(), node, rack, httpPort),
        last.master(),
        last.version());
  }

  private static Allocation like(Allocation last, long number) {
    return new Allocation(
        last.id().attempt().container(number), last.grant(), last.master(), last.version());
  }

  private static Exit like(Exit last, long number, @Nullable Use use) {
    return new Exit(
        last.container().attempt().container(number), last.status(), last.diagnostics(), use);
  }

  private static Ask like(Ask last, int count, String name, String rack) {
    return new Ask(last.key(), name, rack, count, last.size(), last.relaxed(), last.label());
  }

  private abstract static class Writer<T> extends JsonSerializer<List<T>> {
    /** False, with nothing written, if the two differ in too much. */
    abstract boolean writeShort(T last, T next, JsonGenerator out) throws IOException;

    @Override
    public void serialize(List<T> entries, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      out.writeStartArray();
      T last = null;
      for (T entry : entries) {
        if (last == null || !writeShort(last, entry, out)) {
          provider.defaultSerializeValue(entry, out);
        }
        last = entry;
      }
      out.writeEndArray();
    }
  }

  private abstract static class Reader<T> extends JsonDeserializer<List<T>> {
    private final Class<T> type;

    Reader(Class<T> type) {
      this.type = type;
    }

    abstract T readShort(T last, JsonParser in) throws IOException;

    @Override
    public List<T> deserialize(JsonParser in, DeserializationContext context) throws IOException {
      List<T> entries = new ArrayList<>();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        entries.add(
            in.hasToken(JsonToken.VALUE_NUMBER_INT)
                ? readShort(entries.get(entries.size() - 1), in)
                : context.readValue(in, type));
      }
      return entries;
    }
  }
}
