package dev.bobbin.placement.ledger;

import dev.bobbin.model.Resources;

/** What one user holds in one queue and partition. */
public final class UserAccount {
  public Resources used = Resources.NONE;
  public Resources masterUse = Resources.NONE;
  public int containers;
  public int masters;
  public int seats;
  int waitingSeats;
}
