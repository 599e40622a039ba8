package dev.bobbin.bench;

import dev.bobbin.frameworks.Jobs;
import dev.bobbin.frameworks.Words;
import java.nio.file.Path;

/** A word count through a shuffle, in cluster mode with two executors, on a new cluster. */
record SparkJob(Path directory, Figures figures) {
  void measure(Contender contender) throws Exception {
    try (Servers servers = new Servers(contender, directory)) {
      servers.set("yarn.nodemanager.resource.memory-mb", "16384");
      servers.set("yarn.nodemanager.resource.cpu-vcores", "16");
      servers.startUp();
      servers.addStockWorker();
      Path root = servers.cluster.root();
      Words words = new Words(root);
      long start = System.nanoTime();
      new Jobs(servers.cluster)
          .spark("cluster", words.directory(), root.resolve("counts"), root.resolve("no-gate"))
          .finish()
          .assertSuccess();
      figures.add(
          "A Spark job, from spark-submit to its exit, s",
          contender,
          (System.nanoTime() - start) / 1e9);
      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
    }
  }
}
