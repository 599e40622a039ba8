package dev.bobbin.simulation;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppCommand.DescribeApp;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand.Allocate;
import dev.bobbin.protocol.AttemptCommand.DescribeAttempt;
import dev.bobbin.protocol.AttemptCommand.RegisterMaster;
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Registration;
import dev.bobbin.protocol.Resize;
import dev.bobbin.protocol.SchedulerCommand.Explain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A master on a {@link Bench} that sends what a test gives it, and starts what it is granted. */
public final class HandMaster {
  public final AttemptId id;
  public final List<Allocation> granted = new ArrayList<>();
  public final List<Exit> ended = new ArrayList<>();
  public Delivery last;

  private final Bench bench;
  private final Map<RequestKey, Placing> placings = new HashMap<>();
  private int responseId;

  HandMaster(Bench bench, AttemptId id) {
    this.bench = bench;
    this.id = id;
  }

  public HandMaster register() {
    assertThat(bench.ask(to(id), new RegisterMaster(new MasterAddress("master", 1, ""), "call", 1)))
        .isInstanceOf(Registration.class);
    return this;
  }

  /** Sends the rows, and collects what is granted at once. */
  public HandMaster ask(Ask... rows) {
    return send(List.of(rows), List.of()).poll();
  }

  public HandMaster want(int count, Resources size) {
    return ask(Ask.anywhere(new RequestKey(1, 0), count, size));
  }

  /** Containers with tags, under a key of their own. */
  public HandMaster want(int count, Resources size, Placing placing) {
    RequestKey key = new RequestKey(1, placings.size() + 1L);
    placings.put(key, placing);
    return ask(Ask.anywhere(key, count, size));
  }

  public HandMaster blacklist(String... places) {
    return send(List.of(), List.of(places));
  }

  public HandMaster resize(Resize... wishes) {
    return send(List.of(), List.of(), wishes);
  }

  public HandMaster poll() {
    return send(List.of(), List.of());
  }

  public HandMaster after(long ms) {
    bench.pass(ms);
    return poll();
  }

  /** The oldest running containers exit, and the next heartbeat says so. */
  public HandMaster finish(int count) {
    granted.stream()
        .filter(container -> bench.worker(container).running.containsKey(container.id()))
        .limit(count)
        .toList()
        .forEach(container -> bench.worker(container).exit(container.id(), 0));
    return after(1100);
  }

  public List<String> hosts() {
    return granted.stream().map(container -> container.grant().host()).toList();
  }

  /** How many containers it holds, its own aside. */
  public int holds() {
    poll();
    return granted.size() - ended.size();
  }

  public Standings.Standing standing() {
    return ((Standings) bench.ask(SCHEDULER, new Explain(List.of(id), 10))).byAttempt().get(id);
  }

  public Wait why() {
    List<Wait> waits = standing().waits();
    assertThat(waits).hasSize(1);
    return waits.get(0);
  }

  public AppView app() {
    return (AppView) bench.ask(to(id.app()), new DescribeApp());
  }

  public boolean hasMaster() {
    return ((AttemptView) bench.ask(to(id), new DescribeAttempt(false))).report().master() != null;
  }

  /** For a call that is to be refused. */
  public Reply tryToSend(List<Ask> rows, List<String> blacklisted, Resize... resizes) {
    return bench.ask(
        to(id),
        new Allocate(
            responseId,
            0,
            rows,
            List.of(),
            List.of(resizes),
            blacklisted,
            List.of(),
            "",
            1,
            Map.of(),
            Map.copyOf(placings)));
  }

  /** One call, which collects only what was granted by its end. */
  public HandMaster send(List<Ask> rows, List<String> blacklisted, Resize... resizes) {
    Reply reply = tryToSend(rows, blacklisted, resizes);
    assertThat(reply).isInstanceOf(Delivery.class);
    last = (Delivery) reply;
    responseId = last.responseId();
    granted.addAll(last.granted());
    ended.addAll(last.ended());
    last.granted().forEach(container -> bench.worker(container).start(container.id(), last.user()));
    return this;
  }
}
