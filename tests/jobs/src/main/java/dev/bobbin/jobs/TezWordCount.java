package dev.bobbin.jobs;

import java.util.Objects;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.tez.client.TezClient;
import org.apache.tez.dag.api.DAG;
import org.apache.tez.dag.api.Edge;
import org.apache.tez.dag.api.ProcessorDescriptor;
import org.apache.tez.dag.api.TezConfiguration;
import org.apache.tez.dag.api.Vertex;
import org.apache.tez.dag.api.client.DAGStatus;
import org.apache.tez.dag.api.client.StatusGetOpts;
import org.apache.tez.mapreduce.input.MRInput;
import org.apache.tez.mapreduce.output.MROutput;
import org.apache.tez.mapreduce.processor.SimpleMRProcessor;
import org.apache.tez.runtime.api.ProcessorContext;
import org.apache.tez.runtime.library.api.KeyValueReader;
import org.apache.tez.runtime.library.api.KeyValueWriter;
import org.apache.tez.runtime.library.api.KeyValuesReader;
import org.apache.tez.runtime.library.conf.OrderedPartitionedKVEdgeConfig;
import org.apache.tez.runtime.library.partitioner.HashPartitioner;

/** Arguments: input, output, then settings as KEY=VALUE. It prints the DAG's counters. */
public final class TezWordCount {
  private static final int SUMMERS = 2;

  private TezWordCount() {}

  /** Emits each word once. */
  public static final class Split extends SimpleMRProcessor {
    public Split(ProcessorContext context) {
      super(context);
    }

    @Override
    public void run() throws Exception {
      KeyValueReader lines =
          (KeyValueReader) Objects.requireNonNull(getInputs().get("text")).getReader();
      KeyValueWriter out =
          (KeyValueWriter) Objects.requireNonNull(getOutputs().get("sum")).getWriter();
      while (lines.next()) {
        for (StringTokenizer words = new StringTokenizer(lines.getCurrentValue().toString());
            words.hasMoreTokens(); ) {
          out.write(new Text(words.nextToken()), new IntWritable(1));
        }
      }
    }
  }

  /** Adds up each word's ones. */
  public static final class Sum extends SimpleMRProcessor {
    public Sum(ProcessorContext context) {
      super(context);
    }

    @Override
    public void run() throws Exception {
      KeyValuesReader words =
          (KeyValuesReader) Objects.requireNonNull(getInputs().get("split")).getReader();
      KeyValueWriter out =
          (KeyValueWriter) Objects.requireNonNull(getOutputs().get("counts")).getWriter();
      while (words.next()) {
        int count = 0;
        for (Object one : words.getCurrentValues()) {
          count += ((IntWritable) one).get();
        }
        out.write(words.getCurrentKey(), new IntWritable(count));
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    TezConfiguration conf = new TezConfiguration();
    Stream.of(arguments)
        .skip(2)
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> conf.set(pair[0], pair[1]));
    Vertex split =
        Vertex.create("split", ProcessorDescriptor.create(Split.class.getName()))
            .addDataSource(
                "text",
                MRInput.createConfigBuilder(
                        new Configuration(conf), TextInputFormat.class, arguments[0])
                    .build());
    Vertex sum =
        Vertex.create("sum", ProcessorDescriptor.create(Sum.class.getName()), SUMMERS)
            .addDataSink(
                "counts",
                MROutput.createConfigBuilder(
                        new Configuration(conf), TextOutputFormat.class, arguments[1])
                    .build());
    Edge shuffle =
        Edge.create(
            split,
            sum,
            OrderedPartitionedKVEdgeConfig.newBuilder(
                    Text.class.getName(),
                    IntWritable.class.getName(),
                    HashPartitioner.class.getName())
                .setFromConfiguration(conf)
                .build()
                .createDefaultEdgeProperty());

    TezClient tez = TezClient.create("tez word count", conf);
    tez.start();
    DAGStatus status =
        tez.submitDAG(DAG.create("count").addVertex(split).addVertex(sum).addEdge(shuffle))
            .waitForCompletionWithStatusUpdates(Set.of(StatusGetOpts.GET_COUNTERS));
    System.out.println(status);
    tez.stop();
    System.exit(status.getState() == DAGStatus.State.SUCCEEDED ? 0 : 1);
  }
}
