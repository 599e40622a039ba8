package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;

/**
 * What a container really used, as its worker sampled it. CPU is in percent of one core, and -1 if
 * it was sampled only once.
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"peakKb", "meanKb", "peakCpu", "meanCpu"})
public record Use(long peakKb, long meanKb, long peakCpu, long meanCpu) {}
