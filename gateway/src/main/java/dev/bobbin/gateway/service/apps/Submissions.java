package dev.bobbin.gateway.service.apps;

import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Asks;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Publisher;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.protocol.AppCommand.Submit;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.Submission;
import dev.bobbin.queue.Queues;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.ImageVariables;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerLaunchContextProto;
import org.apache.hadoop.yarn.proto.YarnProtos.LocalResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.StringLocalResourceMapProto;
import org.jspecify.annotations.Nullable;

/** Checks a submission, has the scheduler place it, and stores it. */
public final class Submissions {
  public static final int MAX_BYTES = 8 << 20;
  private static final int MAX_TEXT_LENGTH = 4096;

  /** The name is part of an index key, whose size PostgreSQL limits. */
  private static final int MAX_USER_LENGTH = 256;

  private static final int MAX_ACL_LENGTH = 65_536;
  private static final int MAX_TAGS = 100;
  private static final int MAX_TAG_LENGTH = 500;
  private static final int MAX_MASTER_ROWS = 1000;

  private final ManagerSettings settings;
  private final Actors actors;
  private final SchedulerClient scheduler;
  private final Authorizer authorizer;
  private final Asks asks;
  private final ClusterTable ids;
  private final Publisher publisher;
  private final AuditLog audit;

  private final Renewals renewals;

  public Submissions(
      Renewals renewals,
      ManagerSettings settings,
      Actors actors,
      SchedulerClient scheduler,
      Authorizer authorizer,
      Asks asks,
      ClusterTable ids,
      Publisher publisher,
      AuditLog audit) {
    this.audit = audit;
    this.renewals = renewals;
    this.settings = settings;
    this.actors = actors;
    this.scheduler = scheduler;
    this.authorizer = authorizer;
    this.asks = asks;
    this.ids = ids;
    this.publisher = publisher;
  }

  public AppId newId() throws YarnException, IOException {
    return Refusals.storing(ids::nextAppId);
  }

  public void submit(String user, ApplicationSubmissionContextProto proto)
      throws YarnException, IOException {
    AppId id =
        new AppId(proto.getApplicationId().getClusterTimestamp(), proto.getApplicationId().getId());
    audit.run(
        user,
        "submit",
        id,
        "queue " + proto.getQueue() + ", name " + proto.getApplicationName(),
        () -> store(user, id, proto));
  }

  private void store(String user, AppId id, ApplicationSubmissionContextProto proto)
      throws YarnException, IOException {
    if (proto.getSerializedSize() > MAX_BYTES) {
      throw new YarnException(
          "The submission has %d bytes, over the limit of %d. Ship large data as local resources."
              .formatted(proto.getSerializedSize(), MAX_BYTES));
    }
    if (!Refusals.storing(() -> ids.hasIssued(id))) {
      throw new YarnException(
          "This cluster did not issue the id %s. Get one from getNewApplication.".formatted(id));
    }
    Submit submit;
    try {
      // A repeat must succeed even if the queue has since stopped or filled.
      submit = new Submit(actors.app(id).submission(), 0);
      if (!submit.submission().user().equals(user)) {
        throw Refusals.denied(
            "The id %s belongs to another user's application. Ask for a new id.".formatted(id));
      }
    } catch (ApplicationNotFoundException isNew) {
      submit = place(user, proto);
      renewals.adopt(
          id,
          proto.getAmContainerSpec().getTokens().asReadOnlyByteBuffer(),
          proto.getCancelTokensWhenComplete());
    }
    actors.ask(to(id), submit, Done.class);
    // Once acknowledged, the application must be on the list of those to wake after a crash.
    AppView view = actors.app(id);
    // It is journaled and will run, so the client must try again and not give up.
    publisher.publish(view);
  }

  private Submit place(String user, ApplicationSubmissionContextProto proto)
      throws YarnException, IOException {
    ApplicationSubmissionContext context = new ApplicationSubmissionContextPBImpl(proto);
    if (user.length() > MAX_USER_LENGTH || user.indexOf('\0') >= 0) {
      throw new YarnException(
          "The user's name has %d characters. The limit is %d, and NUL is not allowed."
              .formatted(user.length(), MAX_USER_LENGTH));
    }
    if (proto.hasReservationId()) {
      throw Refusals.unsupported("reservations (ApplicationSubmissionContext.reservationID)");
    }
    if (!proto.getUnmanagedAm()) {
      checkLaunch(proto);
    }
    checkTokens(proto.getAmContainerSpec());
    if (proto.getApplicationTagsCount() > MAX_TAGS) {
      throw new YarnException(
          "The application has %d tags, over the limit of %d."
              .formatted(proto.getApplicationTagsCount(), MAX_TAGS));
    }
    Set<String> tags = new TreeSet<>();
    for (String tag : proto.getApplicationTagsList()) {
      if (tag.length() > MAX_TAG_LENGTH) {
        throw new YarnException(
            "A tag has %d characters, over the limit of %d."
                .formatted(tag.length(), MAX_TAG_LENGTH));
      }
      tags.add(text("tag", tag, ""));
    }
    String label = proto.hasNodeLabelExpression() ? proto.getNodeLabelExpression().strip() : null;
    Integer priority =
        proto.hasPriority() && proto.getPriority().getPriority() >= 0
            ? proto.getPriority().getPriority()
            : null;
    long lifetimeS =
        context.getApplicationTimeouts().getOrDefault(ApplicationTimeoutType.LIFETIME, 0L);
    Placed placed =
        scheduler.place(
            new PlaceApp(
                authorizer.caller(user),
                text("queue", proto.getQueue().strip(), Queues.DEFAULT_QUEUE),
                text("name", proto.getApplicationName(), "N/A"),
                priority,
                masterAsks(proto),
                label,
                TimeUnit.SECONDS.toMillis(Math.max(0, lifetimeS))));
    Map<ApplicationAccessType, String> acls =
        proto.hasAmContainerSpec() ? context.getAMContainerSpec().getApplicationACLs() : Map.of();
    int attempts =
        proto.getMaxAppAttempts() > 0
            ? Math.min(proto.getMaxAppAttempts(), settings.attemptsCap())
            : settings.maxAttempts();
    return new Submit(
        new Submission(
            user,
            text("name", proto.getApplicationName(), "N/A"),
            text("type", proto.getApplicationType(), "YARN"),
            List.copyOf(tags),
            placed.placement(),
            placed.masterAsks(),
            label,
            attempts,
            Math.max(0, proto.getAttemptFailuresValidityInterval()),
            proto.getKeepContainersAcrossApplicationAttempts(),
            placed.lifetimeMs(),
            acl(acls, ApplicationAccessType.VIEW_APP),
            acl(acls, ApplicationAccessType.MODIFY_APP),
            Secret.of(proto.toByteArray()),
            logPatterns(context.getLogAggregationContext()),
            terms(tags, proto)),
        placed.epoch());
  }

  /**
   * One container, whatever counts and keys the rows carry. The first {@code *} row gives its size.
   */
  private List<Ask> masterAsks(ApplicationSubmissionContextProto proto) throws YarnException {
    if (proto.getUnmanagedAm()) {
      return List.of();
    }
    List<Ask> rows = asks.from(proto.getAmContainerResourceRequestList());
    if (rows.size() > MAX_MASTER_ROWS) {
      throw new InvalidResourceRequestException(
          "The master's request has %d rows, over the limit of %d."
              .formatted(rows.size(), MAX_MASTER_ROWS));
    }
    if (rows.isEmpty()) {
      if (!proto.hasResource()) {
        throw new InvalidResourceRequestException(
            "The submission gives no size for its master. Set its resource.");
      }
      return List.of(Ask.anywhere(RequestKey.MASTER, 1, Convert.resources(proto.getResource())));
    }
    Resources size =
        rows.stream()
            .filter(row -> row.name().equals(Ask.ANY))
            .findFirst()
            .orElse(rows.get(0))
            .size();
    return rows.stream()
        .map(
            row ->
                new Ask(
                    RequestKey.MASTER, row.name(), row.rack(), 1, size, row.relaxed(), row.label()))
        .toList();
  }

  private static Terms terms(Set<String> tags, ApplicationSubmissionContextProto proto)
      throws YarnException {
    try {
      return Terms.of(
          tags,
          proto.getAmContainerSpec().getEnvironmentList().stream()
              .anyMatch(
                  variable ->
                      variable.getKey().equals(ImageVariables.RUNTIME)
                          && ImageVariables.namesAnImageRuntime(variable.getValue())));
    } catch (IllegalArgumentException e) {
      throw new YarnException(e.getMessage());
    }
  }

  private static @Nullable LogPatterns logPatterns(@Nullable LogAggregationContext given)
      throws YarnException {
    return given == null
        ? null
        : new LogPatterns(
            pattern(given.getIncludePattern()),
            pattern(given.getExcludePattern()),
            pattern(given.getRolledLogsIncludePattern()),
            pattern(given.getRolledLogsExcludePattern()));
  }

  private static String pattern(@Nullable String given) throws YarnException {
    String text = requireNonNullElse(given, "");
    try {
      return Pattern.compile(text("pattern for logs", text, "")).pattern();
    } catch (PatternSyntaxException e) {
      throw new YarnException(
          "The pattern \"%s\" for logs is not a regular expression: %s."
              .formatted(text, e.getDescription()));
    }
  }

  private static Acl acl(Map<ApplicationAccessType, String> acls, ApplicationAccessType type)
      throws YarnException {
    String text = acls.getOrDefault(type, "");
    if (text.length() > MAX_ACL_LENGTH) {
      throw new YarnException(
          "The %s list has %d characters, over the limit of %d. Name groups."
              .formatted(type, text.length(), MAX_ACL_LENGTH));
    }
    return Acl.parse(text);
  }

  private static void checkLaunch(ApplicationSubmissionContextProto proto) throws YarnException {
    ContainerLaunchContextProto launch = proto.getAmContainerSpec();
    if (launch.getCommandList().stream().allMatch(String::isBlank)) {
      throw malformed("it has no command");
    }
    for (StringLocalResourceMapProto entry : launch.getLocalResourcesList()) {
      LocalResourceProto resource = entry.getValue();
      if (!resource.hasResource() || !resource.hasType() || !resource.hasVisibility()) {
        throw malformed(
            "the local resource \"%s\" lacks its URL, type or visibility"
                .formatted(entry.getKey()));
      }
    }
  }

  private static void checkTokens(ContainerLaunchContextProto launch) throws YarnException {
    try {
      if (!launch.getTokens().isEmpty()) {
        TokenBytes.credentials(launch.getTokens().asReadOnlyByteBuffer());
      }
    } catch (IOException e) {
      throw malformed(
          "its tokens are not in Hadoop's credentials format (%s)".formatted(Causes.describe(e)));
    }
  }

  private static YarnException malformed(String cause) {
    return new YarnException("The master's launch context is malformed: %s.".formatted(cause));
  }

  private static String text(String what, String value, String fallback) throws YarnException {
    if (value.length() > MAX_TEXT_LENGTH || value.indexOf('\0') >= 0) {
      throw new YarnException(
          "The application's %s has %d characters. The limit is %d, and NUL is not allowed."
              .formatted(what, value.length(), MAX_TEXT_LENGTH));
    }
    return value.isEmpty() ? fallback : value;
  }
}
