package dev.bobbin.demand;

/** The level of a request that a container serves. */
public enum Locality {
  HOST,
  RACK,
  ANY
}
