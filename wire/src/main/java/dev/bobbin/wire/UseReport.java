package dev.bobbin.wire;

import com.google.common.primitives.Longs;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.StringStringMapProto;

/**
 * A container's {@code Use}, as an attribute of its last status. A stock ResourceManager reads past
 * it.
 */
public final class UseReport {
  private static final String KEY = "bobbin.use";

  private static final int FIGURES = 5;

  private UseReport() {}

  public static ContainerStatusProto attach(ContainerStatusProto status, long... figures) {
    return status.toBuilder()
        .addContainerAttributes(
            StringStringMapProto.newBuilder().setKey(KEY).setValue(Longs.join(" ", figures)))
        .build();
  }

  /**
   * Peak and mean kB, peak and mean CPU, and the milliseconds of localizing, which may be left out.
   * None if the status has none, or not as such numbers.
   */
  public static long[] in(ContainerStatusProto status) {
    for (StringStringMapProto attribute : status.getContainerAttributesList()) {
      if (attribute.getKey().equals(KEY)) {
        String[] words = StringUtils.split(attribute.getValue(), ' ');
        long[] figures = new long[FIGURES];
        if (words.length != FIGURES && words.length != FIGURES - 1) {
          return new long[0];
        }
        for (int i = 0; i < words.length; i++) {
          Long figure = Longs.tryParse(words[i]);
          if (figure == null) {
            return new long[0];
          }
          figures[i] = figure;
        }
        return figures;
      }
    }
    return new long[0];
  }
}
