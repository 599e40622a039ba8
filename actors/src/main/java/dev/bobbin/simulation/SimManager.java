package dev.bobbin.simulation;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.protocol.AppCommand.DescribeApp;
import dev.bobbin.protocol.AppCommand.Published;
import dev.bobbin.protocol.AppCommand.Submit;
import dev.bobbin.protocol.AppCommand.WakeApp;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand.LaunchAnswered;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.NodeCommand.NodeTick;
import dev.bobbin.protocol.NodeCommand.Probed;
import dev.bobbin.protocol.NodeCommand.WakeNode;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.SchedulerCommand.NodesCalled;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.Submission;
import dev.bobbin.protocol.Task;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** What a manager does for the entities: launches, the read table, and waking. */
final class SimManager {
  private static final long WAKE_INTERVAL_MS = 30_000;

  final Map<NodeId, SimWorker> workers = new LinkedHashMap<>();
  final Map<AppId, AppView> table = new LinkedHashMap<>();
  Consumer<Allocation> onMasterStarted = master -> {};

  private final World world;
  private final Map<AppId, String> users = new HashMap<>();
  private int lastApp;

  SimManager(World world) {
    this.world = world;
    world.tasks = this::run;
    world.every(
        WAKE_INTERVAL_MS,
        () ->
            table.values().stream()
                .filter(app -> !app.retired() || app.collecting())
                .forEach(app -> world.tell(to(app.id()), new WakeApp())));
    world.every(
        WAKE_INTERVAL_MS,
        () -> workers.keySet().forEach(node -> world.tell(to(node), new NodeTick())));
    world.scheduler();
  }

  SimWorker worker(NodeId node) {
    return requireNonNull(workers.get(node));
  }

  String userOf(AppId app) {
    return requireNonNull(users.get(app));
  }

  SimWorker addWorker(String host, String rack, Resources capacity, String label) {
    SimWorker worker =
        new SimWorker(
            world, new NodeInfo(NodeId.parse(host + ":1"), 2, rack, capacity, label, "sim"));
    workers.put(worker.info.id(), worker);
    worker.boot();
    return worker;
  }

  /** Answers with the stored {@link AppView}, or a {@link Refusal}. */
  void submit(PlaceApp request, int maxAttempts, boolean keepContainers, Consumer<Reply> then) {
    submit(request, maxAttempts, keepContainers, Terms.NONE, then);
  }

  void submit(
      PlaceApp request,
      int maxAttempts,
      boolean keepContainers,
      Terms terms,
      Consumer<Reply> then) {
    AppId id = new AppId(World.START, ++lastApp);
    users.put(id, request.caller().user());
    world.call(
        SCHEDULER,
        request,
        answer -> {
          if (!(answer instanceof Placed placed)) {
            then.accept(answer);
            return;
          }
          Submission submission =
              new Submission(
                  request.caller().user(),
                  "app",
                  "SIM",
                  List.of(),
                  placed.placement(),
                  placed.masterAsks(),
                  request.label(),
                  maxAttempts,
                  0,
                  keepContainers,
                  placed.lifetimeMs(),
                  Acl.NOBODY,
                  Acl.NOBODY,
                  new Secret(""),
                  null,
                  terms);
          world.call(
              to(id),
              new Submit(submission, placed.epoch()),
              done ->
                  world.call(
                      to(id),
                      new DescribeApp(),
                      view -> {
                        if (!(view instanceof AppView stored)) {
                          throw new AssertionError(
                              "Promise 1: the acknowledged submission of %s is lost".formatted(id));
                        }
                        publish(stored);
                        then.accept(view);
                      }));
        });
  }

  private void run(Task task) {
    if (task instanceof Task.LaunchMaster launch) {
      launch(launch.container());
    } else if (task instanceof Task.PublishApp publish) {
      publish(publish.view());
      world.tell(to(publish.view().id()), new Published(publish.view().version()));
    } else if (task instanceof Task.ProbeNode probe) {
      world.tell(
          to(probe.node()),
          new Probed(worker(probe.node()).isReachable() ? "" : "Its port is closed."));
    } else if (task instanceof Task.CallStandIn call) {
      world
          .standIn(call.attempt())
          .receive(Letter.of(to(call.attempt()), Outlook.bare(call.epoch(), -1), null));
    } else if (task instanceof Task.CallNodes) {
      workers.keySet().forEach(node -> world.tell(to(node), new WakeNode()));
      world.tell(SCHEDULER, new NodesCalled(List.copyOf(workers.keySet())));
    }
  }

  private void publish(AppView view) {
    table.merge(view.id(), view, (old, next) -> next.version() > old.version() ? next : old);
  }

  private void launch(Allocation master) {
    SimWorker worker = worker(master.grant().node());
    if (worker.up && worker.start(master.id(), userOf(master.id().attempt().app()))) {
      onMasterStarted.accept(master);
    }
    if (worker.isReachable()) {
      world.tell(
          to(master.id().attempt()),
          new LaunchAnswered(worker.has(master.id()) ? "" : "It was stopped."));
    }
  }
}
