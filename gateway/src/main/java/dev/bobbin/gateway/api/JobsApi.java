package dev.bobbin.gateway.api;

import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.history.ContainerPage;
import dev.bobbin.history.TaskList;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Submission;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.wire.TokenBytes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerLaunchContextPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;

/** What there is to know of a job of {@code bobbin run}. */
public record JobsApi(Database database, Apps apps, Actors actors, LogsApi logs)
    implements Consumer<RoutesConfig> {
  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/api/v1/apps/{app}/tasks", this::tasks);
    routes.get("/api/v1/apps/{app}/job", this::job);
  }

  private void tasks(Context context) throws YarnException, IOException {
    AppView app = apps.find(Parameters.app(context));
    TaskList list = TaskList.of(database, app, System.currentTimeMillis());
    Map<String, List<Integer>> ports =
        !new Parameters(context).flag("ports")
            ? Map.of()
            : logs.ports(
                context,
                app,
                list.tasks().stream()
                    .filter(task -> task.state() == ContainerPage.State.RUNNING)
                    .map(TaskList.Task::node)
                    .collect(Collectors.toSet()));
    context.json(
        new TaskList(
            list.tasks().stream()
                .map(
                    task ->
                        task.listeningOn(
                            ports.getOrDefault(task.container().toString(), List.of())))
                .toList(),
            list.problems()));
  }

  private void job(Context context) throws YarnException, IOException {
    AppId id = Parameters.app(context);
    Submission submission =
        actors.ask(Address.to(id), new AppCommand.GetSubmission(), Submission.class);
    ByteBuffer secrets =
        submission.type().equals(TaskNotes.APPLICATION_TYPE) && !submission.unmanaged()
            ? new ContainerLaunchContextPBImpl(
                    ApplicationSubmissionContextProto.parseFrom(submission.context().bytes())
                        .getAmContainerSpec())
                .getTokens()
            : null;
    byte[] job =
        secrets == null || !secrets.hasRemaining()
            ? null
            : TokenBytes.credentials(secrets).getSecretKey(new Text(TaskNotes.JOB_KEY));
    if (job == null) {
      throw new NotFoundResponse("%s is not a job of `bobbin run`.".formatted(id));
    }
    context.contentType("application/json").result(job);
  }
}
