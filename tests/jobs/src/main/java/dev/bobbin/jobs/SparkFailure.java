package dev.bobbin.jobs;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** A Spark job that fails in the way that its argument names. */
public final class SparkFailure {
  private static final int CHUNK_BYTES = 64 << 20;

  private SparkFailure() {}

  public static void main(String[] arguments) {
    SparkSession session = SparkSession.builder().appName(arguments[0]).getOrCreate();
    JavaSparkContext spark = new JavaSparkContext(session.sparkContext());
    switch (arguments[0]) {
      case "input" -> spark.textFile("file:/no/such/input").count();
      case "task" -> spark.parallelize(List.of("1", "two"), 1).map(Integer::parseInt).collect();
      default ->
          spark
              .parallelize(List.of(1), 1)
              .foreach(
                  unused -> {
                    List<ByteBuffer> held = new ArrayList<>();
                    while (held.size() < 64) {
                      held.add(ByteBuffer.allocateDirect(CHUNK_BYTES));
                      Thread.sleep(20);
                    }
                  });
    }
  }
}
