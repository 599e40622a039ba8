package dev.bobbin.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.RichSinkFunction;
import org.apache.flink.streaming.api.functions.sink.SinkFunction;
import org.apache.flink.util.Collector;

/** Arguments: input, output, and a gate before the counts are written. */
public final class FlinkWordCount {
  private FlinkWordCount() {}

  private static final class Counts extends RichSinkFunction<String> {
    private static final long serialVersionUID = 1;

    private final Map<String, Integer> counts = new TreeMap<>();
    private final String output;
    private final String gate;

    Counts(String output, String gate) {
      this.output = output;
      this.gate = gate;
    }

    @Override
    public void invoke(String word, SinkFunction.Context context) {
      counts.merge(word, 1, Integer::sum);
    }

    @Override
    public void finish() throws IOException, InterruptedException {
      Gate.pass(gate);
      Files.write(
          Files.createDirectories(Path.of(output))
              .resolve("part-" + getRuntimeContext().getTaskInfo().getIndexOfThisSubtask()),
          counts.entrySet().stream()
              .map(count -> count.getKey() + "\t" + count.getValue())
              .toList());
    }
  }

  public static void main(String[] arguments) throws Exception {
    List<String> lines = new ArrayList<>();
    for (String file : List.of("first", "last")) {
      lines.addAll(Files.readAllLines(Path.of(arguments[0], file)));
    }
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
    flink
        .fromData(lines)
        .flatMap(
            (String line, Collector<String> words) ->
                Arrays.asList(line.split(" ")).forEach(words::collect),
            Types.STRING)
        .keyBy(word -> word, Types.STRING)
        .addSink(new Counts(arguments[1], arguments[2]));
    flink.execute("flink word count");
    Files.writeString(Path.of(arguments[1], "_SUCCESS"), "");
  }
}
