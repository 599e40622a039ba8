package dev.bobbin.cluster.queues;

import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import com.google.common.primitives.Doubles;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** An element of the Fair Scheduler's file, with a note of what has been read of the whole. */
final class FairElement {
  private static final int MAX_NESTING = 100;

  private final Object source;
  private final Element element;
  private final Set<Node> used;
  private final Map<List<String>, List<FairElement>> byTags = new HashMap<>();

  private FairElement(Object source, Element element, Set<Node> used) {
    this.source = source;
    this.element = element;
    this.used = used;
  }

  static FairElement parse(Object source, InputSource xml) throws IOException {
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultNSInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      factory.setAttribute("jdk.xml.maxElementDepth", String.valueOf(MAX_NESTING));
      factory.setXIncludeAware(true);
      DocumentBuilder builder = factory.newDocumentBuilder();
      // The usual one also prints each fault.
      builder.setErrorHandler(new DefaultHandler());
      Element top = builder.parse(xml).getDocumentElement();
      if (!top.getTagName().equals("allocations")) {
        throw QueueFile.refuse(source, "its top element must be <allocations>");
      }
      return new FairElement(source, top, Sets.newIdentityHashSet());
    } catch (SAXParseException e) {
      throw QueueFile.refuse(
          source,
          "line %d is not valid XML: %s"
              .formatted(
                  e.getLineNumber(), String.valueOf(e.getMessage()).replaceFirst("\\.$", "")));
    } catch (SAXException | ParserConfigurationException e) {
      throw new IOException(e);
    }
  }

  /** One without attributes or children. */
  FairElement blank() {
    return new FairElement(source, element.getOwnerDocument().createElement("queue"), used);
  }

  String attribute(String name) {
    return element.getAttribute(name).strip();
  }

  List<FairElement> all(String... tags) {
    return byTags.computeIfAbsent(
        List.of(tags),
        wanted -> {
          List<FairElement> found =
              children().filter(child -> wanted.contains(child.element.getTagName())).toList();
          found.forEach(child -> used.add(child.element));
          return found;
        });
  }

  /** The text of the last such child, with its spaces, which matter in an access list. */
  Optional<String> raw(String... tags) {
    return Streams.findLast(all(tags).stream()).map(child -> child.element.getTextContent());
  }

  /** {@code parser} throws with what it expected. */
  <T> Optional<T> value(Function<String, T> parser, String... tags) {
    Optional<String> text = raw(tags).map(String::strip);
    try {
      return text.map(parser);
    } catch (IllegalArgumentException e) {
      throw refuse(
          "<%s> is \"%s\", but must be %s".formatted(tags[0], text.orElse(""), e.getMessage()));
    }
  }

  Optional<Double> number(String tag, double min, double max) {
    return value(
        text ->
            Optional.ofNullable(Doubles.tryParse(text))
                .filter(number -> number >= min && number <= max)
                .orElseThrow(
                    () ->
                        new IllegalArgumentException(
                            "a number from %.0f to %.0f".formatted(min, max))),
        tag);
  }

  Optional<Integer> count(String tag) {
    return number(tag, 0, Integer.MAX_VALUE).map(Double::intValue);
  }

  /** Whether the text is {@code yes}. It must be that, or one of {@code no}. */
  static boolean choice(String text, String yes, String no) {
    if (!text.matches("(?i)" + yes + "|" + no)) {
      throw new IllegalArgumentException((yes + "|" + no).replace("|", " or "));
    }
    return text.matches("(?i)" + yes);
  }

  /** The elements that nobody has asked for. */
  Stream<String> unused() {
    return children()
        .flatMap(
            child ->
                used.contains(child.element)
                    ? child.unused()
                    : Stream.of("<" + child.element.getTagName() + ">" + place()))
        .distinct();
  }

  SetupException refuse(String cause) {
    return QueueFile.refuse(source, cause + place());
  }

  private String place() {
    return attribute("name").isEmpty()
        ? ""
        : " (in %s %s)".formatted(element.getTagName(), attribute("name"));
  }

  private Stream<FairElement> children() {
    return Stream.iterate(element.getFirstChild(), Objects::nonNull, Node::getNextSibling)
        .filter(Element.class::isInstance)
        .map(child -> new FairElement(source, (Element) child, used));
  }
}
