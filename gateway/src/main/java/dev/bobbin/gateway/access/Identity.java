package dev.bobbin.gateway.access;

import dev.bobbin.model.AppId;
import org.jspecify.annotations.Nullable;

/**
 * Who is calling, and how that was proved.
 *
 * @param token the user's token from which the proof comes, and with which it ends; or 0
 * @param app the application that a master's token is for
 */
public record Identity(String user, Proof proof, int token, @Nullable AppId app) {
  public static final Identity STRANGER = new Identity("", Proof.NONE, 0, null);
  static final Identity MASTER = new Identity("", Proof.MASTER, 0, null);
  public static final Identity WORKER = new Identity("", Proof.WORKER, 0, null);

  /** What the caller showed. */
  public enum Proof {
    NONE,
    /** Only a name, under simple authentication. */
    NAME,
    /** The token that a manager, or {@code init}, wrote for its own account. */
    OWNERS_TOKEN,
    TOKEN,
    DELEGATION_TOKEN,
    KERBEROS,
    /** Another user's proof, who may act for this one. */
    PROXY,
    /** One of the {@link dev.bobbin.gateway.tokens.Tickets}. */
    TICKET,
    WORKER,
    MASTER
  }

  public static Identity of(String user, Proof proof, int token) {
    return new Identity(user, proof, token, null);
  }

  public boolean isUser() {
    return proof != Proof.NONE && proof != Proof.WORKER && proof != Proof.MASTER;
  }

  /** Whether the proof is the user's own, and not lent, derived or taken on trust. */
  public boolean isFirstHand() {
    return proof == Proof.OWNERS_TOKEN || proof == Proof.TOKEN || proof == Proof.KERBEROS;
  }
}
