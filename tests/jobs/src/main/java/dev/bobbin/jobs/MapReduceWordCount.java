package dev.bobbin.jobs;

import java.io.IOException;
import java.util.StringTokenizer;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Arguments: input, output, and a gate at the end of the map over the file named "last". */
public final class MapReduceWordCount {
  private static final String GATE_KEY = "wordcount.gate";

  private MapReduceWordCount() {}

  /** Emits each word once. */
  public static final class Words extends Mapper<LongWritable, Text, Text, IntWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      for (StringTokenizer words = new StringTokenizer(line.toString()); words.hasMoreTokens(); ) {
        context.write(new Text(words.nextToken()), new IntWritable(1));
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      if (((FileSplit) context.getInputSplit()).getPath().getName().equals("last")) {
        Gate.pass(context.getConfiguration().get(GATE_KEY));
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    Job job = Job.getInstance();
    job.setJobName("mapreduce word count");
    job.setJarByClass(MapReduceWordCount.class);
    job.setMapperClass(Words.class);
    job.setReducerClass(IntSumReducer.class);
    job.setNumReduceTasks(2);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    // A task at the gate would look slow, and get a twin.
    job.setSpeculativeExecution(false);
    job.getConfiguration().set(GATE_KEY, arguments[2]);
    FileInputFormat.addInputPath(job, new Path(arguments[0]));
    FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
