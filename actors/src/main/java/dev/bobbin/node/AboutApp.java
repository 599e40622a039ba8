package dev.bobbin.node;

import dev.bobbin.model.AppId;

/** A node's event that concerns one application, and not the node itself. */
public interface AboutApp {
  AppId app();
}
