package dev.bobbin.wire;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.RegisterApplicationMasterResponsePBImpl;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;

/**
 * What the master of {@code bobbin run} and a manager say about tasks. It rides on YARN's messages,
 * in a field that YARN does not have, and that a stock ResourceManager reads past.
 */
public final class TaskNotes {
  public static final String APPLICATION_TYPE = "BOBBIN";

  /** The name of the job's description among its master's secrets. */
  public static final String JOB_KEY = "bobbin.job.v1";

  /**
   * A worker fills in this variable, if it is empty, with a free port, and names that in its reply.
   */
  public static final String PORT_VARIABLE = "BOBBIN_PORT";

  /** A worker makes this variable's value the container's {@code HOME}. */
  public static final String HOME_VARIABLE = "BOBBIN_JOB_HOME";

  /** In a worker's refusal, in YARN's words. */
  public static final String UNKNOWN_CONTAINER = "is not handled by this NodeManager";

  private static final int FIELD = 7301;

  private TaskNotes() {}

  /** What earlier masters did of a task. {@code running} is its container, or empty. */
  public record Earlier(int task, int tries, int failures, boolean succeeded, String running) {}

  public static RegisterApplicationMasterResponse attach(
      RegisterApplicationMasterResponse reply, List<Earlier> tasks) throws IOException {
    UnknownFieldSet.Field field =
        UnknownFieldSet.Field.newBuilder()
            .addLengthDelimited(ByteString.copyFrom(new ObjectMapper().writeValueAsBytes(tasks)))
            .build();
    return new RegisterApplicationMasterResponsePBImpl(
        ((RegisterApplicationMasterResponsePBImpl) reply)
            .getProto().toBuilder()
                .setUnknownFields(UnknownFieldSet.newBuilder().addField(FIELD, field).build())
                .build());
  }

  /** Empty if the manager has not said, as a stock one does not. */
  public static Optional<List<Earlier>> in(RegisterApplicationMasterResponse reply)
      throws IOException {
    List<ByteString> notes =
        ((RegisterApplicationMasterResponsePBImpl) reply)
            .getProto()
            .getUnknownFields()
            .getField(FIELD)
            .getLengthDelimitedList();
    return notes.isEmpty()
        ? Optional.empty()
        : Optional.of(
            List.of(new ObjectMapper().readValue(notes.get(0).toByteArray(), Earlier[].class)));
  }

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
