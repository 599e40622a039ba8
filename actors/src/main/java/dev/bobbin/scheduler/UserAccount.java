package dev.bobbin.scheduler;

import dev.bobbin.model.Resources;

/** What one user holds in one queue and partition. */
final class UserAccount {
  Resources used = Resources.NONE;
  int containers;
  int masters;
  int seats;
  int waitingSeats;
}
