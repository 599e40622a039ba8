package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;

/**
 * What a container really used, as its worker sampled it. CPU is in percent of one core. A figure
 * is -1 if there were too few samples.
 *
 * @param localizingMs how long a master's files took to fetch; 0 for a task, or if it is not known
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"peakKb", "meanKb", "peakCpu", "meanCpu", "localizingMs"})
public record Use(long peakKb, long meanKb, long peakCpu, long meanCpu, long localizingMs) {
  public Use(long peakKb, long meanKb, long peakCpu, long meanCpu) {
    this(peakKb, meanKb, peakCpu, meanCpu, 0);
  }
}
