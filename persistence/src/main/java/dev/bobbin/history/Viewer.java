package dev.bobbin.history;

import dev.bobbin.model.Acl;
import dev.bobbin.protocol.AppView;

/** Says whose applications a reader may view. */
public interface Viewer {
  /** Whoever can open the database. */
  Viewer EVERYTHING = (user, queue, viewers) -> true;

  boolean mayView(String user, String queue, Acl viewers);

  default boolean mayView(AppView app) {
    return mayView(app.submission().user(), app.placement().queue(), app.submission().viewAcl());
  }
}
