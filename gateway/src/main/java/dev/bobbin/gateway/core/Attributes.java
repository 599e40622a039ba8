package dev.bobbin.gateway.core;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.NodeInfo;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.NodeAttributeKey;
import org.apache.hadoop.yarn.api.records.NodeAttributeType;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Converts node attributes. Their only type is text. */
public final class Attributes {
  private static final int MAX_PER_NODE = 64;
  private static final Pattern NAME = Pattern.compile("[0-9a-zA-Z][\\w.-]{0,254}");
  private static final Pattern VALUE = Pattern.compile("|[0-9a-zA-Z][\\w.-]{0,254}");

  private Attributes() {}

  /** By their full names, each of which must have this prefix. */
  public static Map<String, String> from(Collection<NodeAttribute> attributes, String prefix)
      throws YarnException {
    Map<String, String> named = new TreeMap<>();
    for (NodeAttribute attribute : attributes) {
      NodeAttributeKey key = attribute.getAttributeKey();
      String value = requireNonNullElse(attribute.getAttributeValue(), "");
      if (!prefix.equals(key.getAttributePrefix() + "/")
          || !NAME.matcher(String.valueOf(key.getAttributeName())).matches()
          || !VALUE.matcher(value).matches()) {
        throw new YarnException(
            "The attribute \"%s\" must start with %s, and have a name and a value of up to 255 letters, digits, ., - and _."
                .formatted(Diagnostics.start(attribute.toString(), 600), prefix));
      }
      named.put(prefix + key.getAttributeName(), value);
    }
    return checked(named);
  }

  public static Map<String, String> checked(Map<String, String> attributes) throws YarnException {
    if (attributes.size() > MAX_PER_NODE) {
      throw new YarnException(
          "A node would have %d attributes, over the limit of %d."
              .formatted(attributes.size(), MAX_PER_NODE));
    }
    return attributes;
  }

  public static Set<NodeAttribute> of(NodeInfo node) {
    return node.attributes().entrySet().stream()
        .map(
            entry -> {
              int slash = entry.getKey().indexOf('/');
              return NodeAttribute.newInstance(
                  entry.getKey().substring(0, slash),
                  entry.getKey().substring(slash + 1),
                  NodeAttributeType.STRING,
                  entry.getValue());
            })
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
