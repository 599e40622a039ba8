package dev.bobbin.gateway.timeline;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptEvent.AttemptEnded;
import dev.bobbin.attempt.AttemptEvent.AttemptStarted;
import dev.bobbin.attempt.AttemptEvent.ContainersChanged;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.MasterRegistered;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Grant;
import dev.bobbin.engine.Newer;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Usage;
import dev.bobbin.model.Use;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.persistence.timeline.Cell;
import dev.bobbin.persistence.timeline.StoredEntity;
import dev.bobbin.persistence.timeline.TimelineTables;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.wire.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Bobbin's own entities for an application, its attempts and its containers. They are made from the
 * journal when they are first read, so they cost scheduling nothing, and no crash can lose one.
 */
record SystemEntities(TimelineTables tables, JournalReader journal, Transport transport) {
  static final String APP = "YARN_APPLICATION";
  static final String ATTEMPT = "YARN_APPLICATION_ATTEMPT";
  static final String CONTAINER = "YARN_CONTAINER";
  private static final int EVENTS_PER_STEP = 200;

  void publishApp(AppView app) {
    if (tables.offset(app.id().number(), 0) < app.version()) {
      tables.write(List.of(application(app)));
      tables.setOffset(app.id().number(), 0, app.version());
    }
  }

  void publishAttempts(AppView app) {
    int number = app.id().number();
    for (int attempt = 1; attempt <= app.attemptCount(); attempt++) {
      AttemptId id = app.id().attempt(attempt);
      while (true) {
        // The offset stays before an event that a newer manager can still turn into entities.
        List<JournalReader.Entry> entries =
            journal
                .events(
                    JournalReader.persistenceId(Kind.ATTEMPT.name(), id),
                    tables.offset(number, attempt),
                    EVENTS_PER_STEP)
                .stream()
                .takeWhile(entry -> !(entry.journaled().event() instanceof Newer))
                .toList();
        if (entries.isEmpty()) {
          break;
        }
        tables.write(
            entries.stream()
                .map(JournalReader.Entry::journaled)
                .filter(journaled -> journaled.event() instanceof AttemptEvent)
                .flatMap(
                    journaled -> entities(id, (AttemptEvent) journaled.event(), journaled.at()))
                .toList());
        tables.setOffset(number, attempt, entries.get(entries.size() - 1).sequence());
      }
    }
  }

  private static StoredEntity application(AppView app) {
    Submission submission = app.submission();
    Builder entity =
        new Builder(app.id(), APP, app.id(), 0, APP + "_")
            .created(app.submittedAt())
            .event(APP + "_CREATED", app.submittedAt())
            .info("NAME", submission.name())
            .info("TYPE", submission.type())
            .info("USER", submission.user())
            .info("QUEUE", app.placement().queue())
            .info("SUBMITTED_TIME", app.submittedAt())
            .info("TAGS", submission.tags())
            .info("UNMANAGED_APPLICATION", submission.unmanaged())
            .info("PRIORITY", app.placement().priority())
            .info("STATE", app.phase())
            .info("LATEST_APP_ATTEMPT", app.currentAttempt());
    app.attempts().stream()
        .filter(attempt -> attempt.launchedAt() > 0)
        .findFirst()
        .ifPresent(attempt -> entity.event(APP + "_LAUNCHED", attempt.launchedAt()));
    Outcome outcome = app.outcome();
    if (outcome != null) {
      entity
          .event(APP + "_FINISHED", outcome.at())
          .info("FINAL_STATUS", outcome.status())
          .info("DIAGNOSTICS_INFO", outcome.diagnostics());
      Map<String, Double> seconds =
          app.attempts().stream()
              .map(AttemptReport::usage)
              .reduce(app.earlier().usage(), Usage::plus)
              .seconds();
      Map.of("_MEMORY", Resources.MEMORY, "_CPU", Resources.VCORES)
          .forEach(
              (metric, resource) ->
                  entity.cells.add(
                      new Cell(
                          Cell.Kind.METRIC,
                          APP + metric,
                          outcome.at(),
                          "",
                          String.valueOf(seconds.getOrDefault(resource, 0.0).longValue()))));
    }
    return entity.build();
  }

  private Stream<StoredEntity> entities(AttemptId id, AttemptEvent event, long at) {
    Builder attempt =
        new Builder(id.app(), ATTEMPT, id, Long.MAX_VALUE - id.number(), ATTEMPT + "_");
    if (event instanceof Granted granted) {
      granted.containers().stream()
          .filter(Allocation::master)
          .forEach(
              master ->
                  attempt
                      .info("MASTER_CONTAINER", master.id())
                      .info("MASTER_NODE_ID", master.grant().node())
                      .info("MASTER_NODE_ADDRESS", master.grant().httpAddress()));
      return Stream.concat(
          granted.containers().stream().map(container -> granted(container, at)),
          attempt.cells.isEmpty() ? Stream.empty() : Stream.of(attempt.build()));
    }
    if (event instanceof ContainersChanged changed) {
      return Stream.concat(
          changed.running().stream()
              .map(started -> container(started).event(CONTAINER + "_CREATED", at).build()),
          changed.ended().stream()
              .map(
                  exit ->
                      container(exit.container())
                          .event("YARN_RM_CONTAINER_FINISHED", at)
                          .info("STATE", "COMPLETE")
                          .info("EXIT_STATUS", exit.status())
                          .info("DIAGNOSTICS_INFO", exit.diagnostics())
                          .info("FINISHED_TIME", at)
                          .use(tables.hasSamples(exit.container()) ? null : exit.use(), at)
                          .build()));
    }
    if (event instanceof AttemptEvent.ContainerResized resized) {
      Allocation now = resized.container();
      return Stream.of(container(now.id()).size(now.grant().size()).build());
    }
    if (event instanceof AttemptStarted) {
      attempt.created(at);
    } else if (event instanceof MasterRegistered registered) {
      MasterAddress address = registered.address();
      attempt
          .event(ATTEMPT + "_REGISTERED", at)
          .info("HOST", address.host())
          .info("RPC_PORT", address.rpcPort())
          .info("TRACKING_URL", address.trackingUrl())
          .info("ORIGINAL_TRACKING_URL", address.trackingUrl());
    } else if (event instanceof AttemptEnded ended) {
      attempt
          .event(ATTEMPT + "_FINISHED", at)
          .info("STATE", ended.outcome().phase())
          .info("FINAL_STATUS", ended.outcome().status())
          .info("DIAGNOSTICS_INFO", ended.outcome().diagnostics());
    } else {
      return Stream.empty();
    }
    return Stream.of(attempt.build());
  }

  private StoredEntity granted(Allocation container, long at) {
    Grant grant = container.grant();
    Builder entity =
        container(container.id())
            .created(at)
            .event("YARN_RM_CONTAINER_CREATED", at)
            .size(grant.size())
            .info("ALLOCATED_HOST", grant.host())
            .info("ALLOCATED_PORT", Convert.nodeId(grant.node()).getPort())
            .info("ALLOCATED_PRIORITY", grant.key().priority())
            .info("ALLOCATED_HOST_HTTP_ADDRESS", transport.url(grant.httpAddress()));
    entity.cells.add(
        Cell.of(
            Cell.Kind.INFO,
            "SYSTEM_INFO_PARENT_ENTITY",
            json(new TreeMap<>(Map.of("type", ATTEMPT, "id", container.id().attempt())))));
    return entity.build();
  }

  private static Builder container(ContainerKey id) {
    return new Builder(
        id.attempt().app(), CONTAINER, id, Long.MAX_VALUE - id.number(), CONTAINER + "_");
  }

  private static String json(Object value) {
    return EntityParser.JSON.<JsonNode>valueToTree(value).toString();
  }

  private static final class Builder {
    final List<Cell> cells = new ArrayList<>();
    private final StoredEntity head;
    private final String infoPrefix;
    private @Nullable Long createdAt;

    Builder(AppId app, String type, Object id, long idPrefix, String infoPrefix) {
      this.head =
          new StoredEntity(app.number(), type, id.toString(), idPrefix, null, null, List.of());
      this.infoPrefix = infoPrefix;
    }

    Builder created(long at) {
      createdAt = at;
      return this;
    }

    Builder info(String name, Object value) {
      cells.add(Cell.of(Cell.Kind.INFO, infoPrefix + name, json(value)));
      return this;
    }

    Builder size(Resources size) {
      return info("ALLOCATED_MEMORY", size.memoryMb()).info("ALLOCATED_VCORE", size.vcores());
    }

    /** For a container without samples, under the names that a series gives. */
    Builder use(@Nullable Use use, long at) {
      if (use != null) {
        Map.of(
                "MEMORY",
                use.peakKb() << 10,
                "MEMORY_PEAK",
                use.peakKb() << 10,
                "MEMORY_MEAN",
                use.meanKb() << 10,
                "CPU",
                use.meanCpu(),
                "CPU_PEAK",
                use.peakCpu(),
                "CPU_MEAN",
                use.meanCpu())
            .forEach(
                (name, value) -> {
                  if (value >= 0) {
                    cells.add(new Cell(Cell.Kind.METRIC, name, at, "", value.toString()));
                  }
                });
      }
      return this;
    }

    Builder event(String id, long at) {
      cells.add(new Cell(Cell.Kind.EVENT, id, at, "", "true"));
      return this;
    }

    StoredEntity build() {
      return new StoredEntity(
          head.app(), head.type(), head.id(), head.idPrefix(), createdAt, null, cells);
    }
  }
}
