package dev.bobbin.worker.auxiliary;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.Accounts;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.StoredApp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.apache.hadoop.service.ServiceOperations;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.apache.hadoop.yarn.server.api.ContainerInitializationContext;
import org.apache.hadoop.yarn.server.api.ContainerTerminationContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The auxiliary services: servers beside the containers, which they outlive. */
public final class AuxServices implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AuxServices.class);

  private final Map<String, AuxiliaryService> services = new LinkedHashMap<>();
  private final Optional<SSLContext> shuffleTls;
  private final Accounts accounts;

  /**
   * The applications that have given data to a confined service, which may then read their scratch
   * files.
   */
  private final Set<ApplicationId> served = ConcurrentHashMap.newKeySet();

  private @Nullable Account confinement;

  /** Starts the services, and tells them again of the applications that were running. */
  public AuxServices(
      Settings settings,
      Disks disks,
      Path recoveryRoot,
      List<StoredApp> running,
      Optional<SSLContext> shuffleTls,
      Accounts accounts) {
    this.shuffleTls = shuffleTls;
    this.accounts = accounts;
    for (String name : ServiceClasses.names(settings)) {
      try {
        start(name, settings, disks, recoveryRoot.resolve(name), running);
      } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
        close();
        throw failure(name, e);
      }
    }
  }

  /** Throws unless the class of every service can be loaded. None is started. */
  public static void check(Settings settings) {
    for (String name : ServiceClasses.names(settings)) {
      try {
        ServiceClasses.of(name, settings);
      } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
        throw failure(name, e);
      }
    }
  }

  private static SetupException failure(String name, Throwable e) {
    return e instanceof SetupException setup
        ? setup
        : new SetupException(
            "Cannot start the auxiliary service %s: %s. Check %s.%s.class and .classpath."
                .formatted(
                    name,
                    e instanceof ClassNotFoundException ? e : Causes.describe(e),
                    WorkerKeys.AUX_SERVICES,
                    name),
            e);
  }

  public Set<String> names() {
    return services.keySet();
  }

  /** The account that must be able to read the application's scratch files, if one must. */
  public Optional<Account> readerOf(ApplicationId app) {
    return Optional.ofNullable(confinement).filter(account -> served.contains(app));
  }

  /** What each service tells containers, such as its port. */
  public Map<String, ByteBuffer> metaData() {
    Map<String, ByteBuffer> all = new LinkedHashMap<>();
    services.forEach(
        (name, service) ->
            Optional.ofNullable(service.getMetaData())
                .ifPresent(data -> all.put(name, data.duplicate())));
    return all;
  }

  /**
   * A service that refuses its data fails the container, which would only fail later without it.
   */
  public void startApplication(ContainerTokenIdentifier grant, Map<String, String> serviceData)
      throws YarnException {
    ApplicationId app = grant.getContainerID().getApplicationAttemptId().getApplicationId();
    for (Map.Entry<String, String> data : serviceData.entrySet()) {
      try {
        initialize(
            requireNonNull(services.get(data.getKey())),
            grant.getApplicationSubmitter(),
            app,
            data.getValue());
      } catch (RuntimeException e) {
        throw new YarnException(
            "The auxiliary service %s refused the container's data: %s"
                .formatted(data.getKey(), Causes.describe(e)));
      }
    }
  }

  public void startContainer(ContainerTokenIdentifier grant) {
    tellAll(
        service ->
            service.initializeContainer(
                new ContainerInitializationContext(
                    grant.getApplicationSubmitter(),
                    grant.getContainerID(),
                    grant.getResource(),
                    grant.getContainerType())));
  }

  public void endContainer(ContainerTokenIdentifier grant) {
    tellAll(
        service ->
            service.stopContainer(
                new ContainerTerminationContext(
                    grant.getApplicationSubmitter(),
                    grant.getContainerID(),
                    grant.getResource(),
                    grant.getContainerType())));
  }

  public void endApplication(ApplicationId app) {
    served.remove(app);
    tellAll(service -> service.stopApplication(new ApplicationTerminationContext(app)));
  }

  @Override
  public void close() {
    services.values().forEach(ServiceOperations::stopQuietly);
  }

  private void start(
      String name, Settings settings, Disks disks, Path recoveryDir, List<StoredApp> running)
      throws IOException, ReflectiveOperationException {
    Class<? extends AuxiliaryService> type = ServiceClasses.of(name, settings);
    PrivateFiles.directory(recoveryDir);
    AuxiliaryService service;
    if (type == ShuffleService.class) {
      service = new ShuffleService(settings, shuffleTls);
    } else if (accounts.switches()) {
      confinement = accounts.forServices();
      service = new ConfinedService(name, confinement, settings, disks, recoveryDir);
    } else {
      service = type.getConstructor().newInstance();
    }
    services.put(name, service);
    ServiceClasses.launch(
        service,
        settings,
        disks,
        recoveryDir,
        () -> {
          if (service instanceof ShuffleService) {
            // A reducer retries a closed port, but takes a refusal for lost output.
            remind(name, service, running);
            service.start();
          } else {
            service.start();
            remind(name, service, running);
          }
        });
  }

  private void remind(String name, AuxiliaryService service, List<StoredApp> running) {
    for (StoredApp app : running) {
      String data = app.serviceData().get(name);
      if (data != null) {
        tell(name, () -> initialize(service, app.user(), app.applicationId(), data));
      }
    }
  }

  private void initialize(AuxiliaryService service, String user, ApplicationId app, String data) {
    if (service instanceof ConfinedService) {
      served.add(app);
    }
    service.initializeApplication(
        new ApplicationInitializationContext(user, app, ByteBuffer.wrap(Bytes.decode(data))));
  }

  private void tellAll(Consumer<AuxiliaryService> news) {
    services.forEach((name, service) -> tell(name, () -> news.accept(service)));
  }

  static void tell(String name, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("The auxiliary service {} failed: {}", name, Causes.describe(e));
    }
  }
}
