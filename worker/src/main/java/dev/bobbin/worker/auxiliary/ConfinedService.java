package dev.bobbin.worker.auxiliary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.store.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.apache.hadoop.yarn.server.api.ContainerContext;
import org.apache.hadoop.yarn.server.api.ContainerInitializationContext;
import org.apache.hadoop.yarn.server.api.ContainerTerminationContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An auxiliary service in a process and an account of its own. Spark's opens whatever path an
 * executor names, and so must not have a root worker's rights. A process that dies is started
 * again.
 */
final class ConfinedService extends AuxiliaryService {
  private static final Logger LOG = LoggerFactory.getLogger(ConfinedService.class);
  private static final long PATIENCE_SECONDS = 60;
  private static final long RESTART_SECONDS = 2;

  private final Account account;
  private final ServiceHost.Start start;

  /** What a new process must be told, by application. */
  private final Map<String, ServiceHost.Call> running = new LinkedHashMap<>();

  private volatile @Nullable Process process;
  private volatile @Nullable String metaData;
  private volatile boolean stopped;

  ConfinedService(String name, Account account, Settings settings, Disks disks, Path recoveryDir)
      throws IOException {
    super(name);
    this.account = account;
    Map<String, String> site = new TreeMap<>(settings.site());
    site.keySet().removeIf(key -> key.startsWith("bobbin."));
    site.put(WorkerKeys.LOCAL_DIRS.key(), ServiceClasses.localDirs(disks));
    site.put(WorkerKeys.LOG_DIRS.key(), ServiceClasses.localDirs(disks));
    start = new ServiceHost.Start(name, site, recoveryDir.toString());
    FileTrees.letPass(requireNonNull(recoveryDir.getParent()));
    if (FileTrees.owner(recoveryDir) != account.uid()) {
      account.takeTree(recoveryDir);
    }
  }

  @Override
  protected void serviceStart() throws IOException {
    spawn();
  }

  @Override
  protected void serviceStop() throws IOException, InterruptedException {
    stopped = true;
    Process last = process;
    if (last != null) {
      try {
        last.getOutputStream().close();
        last.waitFor(2 * RESTART_SECONDS, TimeUnit.SECONDS);
      } finally {
        last.destroyForcibly();
      }
    }
  }

  @Override
  public @Nullable ByteBuffer getMetaData() {
    String data = metaData;
    return data == null ? null : ByteBuffer.wrap(Bytes.decode(data));
  }

  @Override
  public synchronized void initializeApplication(ApplicationInitializationContext context) {
    ServiceHost.Call call =
        new ServiceHost.Call(
            ServiceHost.News.APPLICATION_STARTS,
            context.getApplicationId().toString(),
            context.getUser(),
            Bytes.encode(context.getApplicationDataForService()),
            0,
            0,
            null);
    running.put(call.id(), call);
    tell(call);
  }

  @Override
  public synchronized void stopApplication(ApplicationTerminationContext context) {
    running.remove(context.getApplicationId().toString());
    tell(
        new ServiceHost.Call(
            ServiceHost.News.APPLICATION_ENDS,
            context.getApplicationId().toString(),
            "",
            "",
            0,
            0,
            null));
  }

  @Override
  public void initializeContainer(ContainerInitializationContext context) {
    tell(ServiceHost.News.CONTAINER_STARTS, context);
  }

  @Override
  public void stopContainer(ContainerTerminationContext context) {
    tell(ServiceHost.News.CONTAINER_ENDS, context);
  }

  private void tell(ServiceHost.News news, ContainerContext container) {
    Resource size = container.getResource();
    tell(
        new ServiceHost.Call(
            news,
            container.getContainerId().toString(),
            container.getUser(),
            "",
            size.getMemorySize(),
            size.getVirtualCores(),
            container.getContainerType()));
  }

  private void tell(ServiceHost.Call call) {
    try {
      exchange(call);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private synchronized void spawn() throws IOException {
    ProcessBuilder builder =
        account.command(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+DisplayVMOutputToStderr",
                "-XX:-UsePerfData",
                "-Xlog:disable",
                "-Xms32m",
                "-Djava.io.tmpdir=" + start.recoveryDir(),
                "-Dlogback.configurationFile=dev/bobbin/worker/auxiliary/service-logging.xml",
                "-cp",
                System.getProperty("java.class.path"),
                ServiceHost.class.getName()));
    builder.environment().put("LC_ALL", "C.UTF-8");
    Process started =
        builder
            .redirectInput(ProcessBuilder.Redirect.PIPE)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    process = started;
    try {
      metaData = exchange(start).metaData();
    } catch (IOException e) {
      started.destroyForcibly();
      throw new IOException(
          "%s (it runs as user id %d, which must be able to read its jars, the JDK and Bobbin's installation)"
              .formatted(e.getMessage(), account.uid()));
    }
    var unused = started.onExit().thenRunAsync(this::restart, later());
  }

  private synchronized void restart() {
    if (stopped) {
      return;
    }
    LOG.warn("The auxiliary service {} has died, and is started again.", getName());
    try {
      spawn();
    } catch (IOException e) {
      LOG.warn("Cannot start the auxiliary service {}: {}", getName(), Causes.describe(e));
      later().execute(this::restart);
      return;
    }
    running.values().forEach(call -> AuxServices.tell(getName(), () -> tell(call)));
  }

  private static Executor later() {
    return CompletableFuture.delayedExecutor(
        RESTART_SECONDS,
        TimeUnit.SECONDS,
        task -> Chores.daemons("service-restart").newThread(task).start());
  }

  /** A process that does not answer is killed, so that it holds up no container for good. */
  private synchronized ServiceHost.Answer exchange(Record call) throws IOException {
    Process host = requireNonNull(process);
    CompletableFuture<Boolean> answered = new CompletableFuture<>();
    var unused =
        answered
            .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
            .exceptionally(late -> host.toHandle().destroyForcibly());
    try {
      host.outputWriter(UTF_8)
          .append(ServiceHost.JSON.writeValueAsString(call))
          .append('\n')
          .flush();
      String line = host.inputReader(UTF_8).readLine();
      ServiceHost.Answer answer =
          line == null
              ? new ServiceHost.Answer("its process has ended", null)
              : ServiceHost.JSON.readValue(line, ServiceHost.Answer.class);
      if (answer.failure() != null) {
        throw new IOException(answer.failure());
      }
      return answer;
    } finally {
      answered.complete(true);
    }
  }
}
