package dev.bobbin.worker.auxiliary;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.Bytes;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.apache.hadoop.yarn.server.api.ContainerInitializationContext;
import org.apache.hadoop.yarn.server.api.ContainerTerminationContext;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.jspecify.annotations.Nullable;

/**
 * The process in which a {@link ConfinedService} runs. It takes one line of JSON for each call, and
 * ends with its input.
 */
public final class ServiceHost {
  private static final Duration STOP_PATIENCE = Duration.ofSeconds(3);

  static final ObjectMapper JSON = new ObjectMapper();

  record Start(String name, Map<String, String> settings, String recoveryDir) {}

  enum News {
    APPLICATION_STARTS,
    APPLICATION_ENDS,
    CONTAINER_STARTS,
    CONTAINER_ENDS
  }

  /** {@code id} is an application's or a container's, and {@code data} is in base64. */
  record Call(
      News news,
      String id,
      String user,
      String data,
      long memoryMb,
      int vcores,
      @Nullable ContainerType type) {}

  record Answer(@Nullable String failure, @Nullable String metaData) {}

  private ServiceHost() {}

  @SuppressWarnings("SystemOut") // It leads to the worker, so nothing else may write there.
  public static void main(String[] arguments) throws IOException {
    PrintStream worker = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    System.setOut(System.err);
    try {
      serve(new BufferedReader(new InputStreamReader(System.in, UTF_8)), worker);
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      worker.println(
          JSON.writeValueAsString(
              new Answer(
                  e instanceof ClassNotFoundException ? e.toString() : Causes.describe(e), null)));
    } finally {
      // The service's threads would keep its port from the next worker's.
      Runtime.getRuntime().halt(0);
    }
  }

  private static void serve(BufferedReader calls, PrintStream worker)
      throws IOException, ReflectiveOperationException {
    Start start = JSON.readValue(calls.readLine(), Start.class);
    Settings settings = Settings.load(null, start.settings());
    // Hadoop would look for an account with this process's id.
    UserGroupInformation.setLoginUser(UserGroupInformation.createRemoteUser(start.name()));
    AuxiliaryService service =
        ServiceClasses.of(start.name(), settings).getConstructor().newInstance();
    Path recoveryDir = Path.of(start.recoveryDir());
    ServiceClasses.launch(
        service, settings, new Disks(settings, recoveryDir), recoveryDir, service::start);
    ByteBuffer metaData = service.getMetaData();
    worker.println(
        JSON.writeValueAsString(
            new Answer(null, metaData == null ? null : Bytes.encode(metaData))));
    for (String line = calls.readLine(); line != null; line = calls.readLine()) {
      String failure = null;
      try {
        tell(service, JSON.readValue(line, Call.class));
      } catch (RuntimeException | LinkageError e) {
        failure = Causes.describe(e);
      }
      worker.println(JSON.writeValueAsString(new Answer(failure, null)));
    }
    Thread stopping = new Thread(service::stop);
    stopping.start();
    Uninterruptibles.joinUninterruptibly(stopping, STOP_PATIENCE);
  }

  private static void tell(AuxiliaryService service, Call call) {
    Resource size = Resource.newInstance(call.memoryMb(), call.vcores());
    switch (call.news()) {
      case APPLICATION_STARTS ->
          service.initializeApplication(
              new ApplicationInitializationContext(
                  call.user(),
                  ApplicationId.fromString(call.id()),
                  ByteBuffer.wrap(Bytes.decode(call.data()))));
      case APPLICATION_ENDS ->
          service.stopApplication(
              new ApplicationTerminationContext(ApplicationId.fromString(call.id())));
      case CONTAINER_STARTS ->
          service.initializeContainer(
              new ContainerInitializationContext(
                  call.user(), ContainerId.fromString(call.id()), size, call.type()));
      case CONTAINER_ENDS ->
          service.stopContainer(
              new ContainerTerminationContext(
                  call.user(), ContainerId.fromString(call.id()), size, call.type()));
    }
  }
}
