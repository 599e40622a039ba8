package dev.bobbin.wire;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateRequestPBImpl;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;

/**
 * What the master of {@code bobbin run} and a manager say about tasks. It rides on YARN's messages,
 * in a field that YARN does not have, and that a stock ResourceManager reads past.
 */
public final class TaskNotes {
  private static final int FIELD = 7301;

  private TaskNotes() {}

  /** Gives the task of each container, by the container's number. */
  public static AllocateRequest attach(AllocateRequest call, Map<Long, Integer> tasks) {
    if (tasks.isEmpty()) {
      return call;
    }
    UnknownFieldSet.Field.Builder field = UnknownFieldSet.Field.newBuilder();
    tasks.forEach((container, task) -> field.addVarint(container).addVarint(task));
    return new AllocateRequestPBImpl(
        ((AllocateRequestPBImpl) call)
            .getProto().toBuilder()
                .setUnknownFields(
                    UnknownFieldSet.newBuilder().addField(FIELD, field.build()).build())
                .build());
  }

  public static Map<Long, Integer> in(AllocateRequestProto call) {
    List<Long> numbers = call.getUnknownFields().getField(FIELD).getVarintList();
    Map<Long, Integer> tasks = new HashMap<>();
    for (int i = 0; i + 1 < numbers.size(); i += 2) {
      tasks.put(numbers.get(i), numbers.get(i + 1).intValue());
    }
    return tasks;
  }
}
