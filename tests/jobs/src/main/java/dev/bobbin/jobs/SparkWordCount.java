package dev.bobbin.jobs;

import java.util.Arrays;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * Arguments: input, output, and a gate before each reducing task reads its part of the shuffle.
 * Under dynamic allocation it then waits until it has no executor, and counts the output's lines.
 */
public final class SparkWordCount {
  private static final int REDUCERS = 6;

  private SparkWordCount() {}

  public static void main(String[] arguments) throws InterruptedException {
    String gate = arguments[2];
    SparkSession session = SparkSession.builder().appName("spark word count").getOrCreate();
    try (JavaSparkContext spark = new JavaSparkContext(session.sparkContext())) {
      spark
          .textFile(arguments[0])
          .flatMap(line -> Arrays.asList(line.split(" ")).iterator())
          .mapToPair(word -> new Tuple2<>(word, 1))
          .reduceByKey(Integer::sum, REDUCERS)
          .mapPartitions(
              counts -> {
                Gate.pass(gate);
                return counts;
              })
          .map(count -> count._1() + "\t" + count._2())
          .saveAsTextFile(arguments[1]);
      if (spark.getConf().getBoolean("spark.dynamicAllocation.enabled", false)) {
        // The driver is always in the list.
        while (spark.sc().statusTracker().getExecutorInfos().length > 1) {
          Thread.sleep(50);
        }
        System.out.println(
            "With new executors: " + spark.textFile(arguments[1], 1).coalesce(1).count());
      }
    }
  }
}
