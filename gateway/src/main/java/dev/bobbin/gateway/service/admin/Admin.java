package dev.bobbin.gateway.service.admin;

import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Reply;
import dev.bobbin.protocol.Draining;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.CancelDrain;
import dev.bobbin.protocol.NodeCommand.Drain;
import dev.bobbin.protocol.Restored;
import dev.bobbin.queue.QueueChanges;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What administrators do to queues and nodes. */
public final class Admin {

  private static final Logger LOG = LoggerFactory.getLogger(Admin.class);

  private final Settings settings;
  private final Duration drainTimeout;
  private final Actors actors;
  private final SchedulerClient scheduler;

  private final HostLists hosts;
  private final AuditLog audit;
  private final QueueStore store;

  public Admin(
      Settings settings,
      Duration drainTimeout,
      Actors actors,
      SchedulerClient scheduler,
      HostLists hosts,
      AuditLog audit) {

    this.audit = audit;
    store = new QueueStore(settings, scheduler, audit);
    this.settings = settings;
    this.drainTimeout = drainTimeout;
    this.actors = actors;
    this.scheduler = scheduler;

    this.hosts = hosts;
  }

  /** Applies the queue file whole, or not at all. Gives the keys in it that have no effect. */
  public List<String> reloadQueues(String user) throws YarnException, IOException {
    return audit.call(
        user,
        "reload-queues",
        "",
        "",
        () -> {
          try {
            return apply(fileToReload());
          } catch (SetupException e) {
            throw new YarnException(e.getMessage() + " The queues are unchanged.");
          }
        });
  }

  /** What a reload would do, and what in the file would have no effect. */
  public record Preview(List<String> changes, List<String> unsupported) {}

  public Preview previewReload() throws YarnException, IOException {
    try {
      QueueFile file = fileToReload();
      return new Preview(
          QueueChanges.between(scheduler.queues(), file.queues()), file.unsupported());
    } catch (SetupException e) {
      throw new YarnException(e.getMessage());
    }
  }

  /**
   * A manager that joins running ones leaves their queues alone: its own file may predate a reload.
   */
  public void applyAtStart(QueueFile own, boolean alone) throws YarnException, IOException {
    QueueFile file = store.edited().orElse(own);
    if (alone) {
      apply(file);
    } else if (!scheduler.queues().equals(file.queues())) {
      LOG.warn(
          "This manager's queue file differs from the cluster's queues, which stay. \"bobbin queues reload\" applies a file.");
    }
  }

  private QueueFile fileToReload() throws YarnException, IOException {
    if (store.edited().isPresent()) {
      throw new YarnException(
          "The queues have been changed with \"yarn schedulerconf\", and a reload would undo that. Its -format does so.");
    }
    return QueueFile.load(settings);
  }

  List<String> apply(QueueFile file) throws YarnException, IOException {
    scheduler.setQueues(file.queues());
    if (!file.unsupported().isEmpty()) {
      LOG.warn(
          "These queue settings have no effect in Bobbin: {}",
          String.join(", ", file.unsupported()));
    }
    return file.unsupported();
  }

  /** Drains a node, or every node of a host. */
  public List<Draining> drain(String user, String nodeOrHost, @Nullable Duration timeout)
      throws YarnException, IOException {
    Duration allowed = requireNonNullElse(timeout, drainTimeout);
    return audit.call(
        user,
        "drain",
        nodeOrHost,
        allowed.toSeconds() + " s",
        () ->
            order(
                named(scheduler.presentNodes(), nodeOrHost),
                new Drain(allowed.toMillis(), true),
                Draining.class));
  }

  public List<Restored> cancelDrain(String user, String nodeOrHost)
      throws YarnException, IOException {
    return audit.call(
        user,
        "cancel-drain",
        nodeOrHost,
        "",
        () -> order(named(scheduler.nodes(), nodeOrHost), new CancelDrain(), Restored.class));
  }

  /** Reads the host lists again, and drains the nodes that they now bar. */
  public void refreshNodes(String user, @Nullable Duration timeout)
      throws YarnException, IOException {
    audit.run(user, "refresh-nodes", "", "", () -> applyHostLists(timeout));
  }

  private void applyHostLists(@Nullable Duration timeout) throws YarnException, IOException {
    Predicate<String> wasAllowed = hosts.current();
    try {
      hosts.reload();
    } catch (SetupException e) {
      throw new YarnException(e.getMessage());
    }
    for (NodeView node : scheduler.presentNodes()) {
      String host = node.info().host();
      if (!hosts.current().test(host)) {
        actors.ask(
            to(node.info().id()),
            new Drain(requireNonNullElse(timeout, drainTimeout).toMillis(), false),
            Draining.class);
      } else if (!wasAllowed.test(host)) {
        actors.ask(to(node.info().id()), new CancelDrain(), Restored.class);
      }
    }
  }

  static List<NodeView> named(List<NodeView> among, String nodeOrHost) throws YarnException {
    List<NodeView> nodes = among.stream().filter(node -> node.info().isNamed(nodeOrHost)).toList();
    if (nodes.isEmpty()) {
      throw new YarnException(
          "Node %s is not in the cluster. \"bobbin nodes\" lists those that are."
              .formatted(nodeOrHost));
    }
    return nodes;
  }

  private <R extends Reply> List<R> order(List<NodeView> nodes, NodeCommand command, Class<R> type)
      throws YarnException, IOException {
    List<R> replies = new ArrayList<>();
    for (NodeView node : nodes) {
      replies.add(actors.ask(to(node.info().id()), command, type));
    }
    return replies;
  }
}
