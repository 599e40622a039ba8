package dev.bobbin.worker.auxiliary;

import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Disks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.util.ApplicationClassLoader;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;

/** Finds the auxiliary services that the settings name, and prepares one to start. */
final class ServiceClasses {
  private ServiceClasses() {}

  /** Without the timeline's collector, whose work the managers do. */
  static Set<String> names(Settings settings) {
    Set<String> names = new LinkedHashSet<>(settings.get(WorkerKeys.AUX_SERVICES));
    if (!names.stream().allMatch(name -> name.matches("[A-Za-z_]\\w*"))) {
      throw settings.invalid(
          WorkerKeys.AUX_SERVICES, "a list of names made of letters, digits and _");
    }
    names.removeIf(
        name ->
            settings
                .find(WorkerKeys.AUX_CLASS.named(name))
                .orElse(name)
                .matches("timeline_collector|.*\\.PerNodeTimelineCollectorsAuxService"));
    return names;
  }

  static Class<? extends AuxiliaryService> of(String name, Settings settings)
      throws IOException, ReflectiveOperationException {
    Setting<String> classKey = WorkerKeys.AUX_CLASS.named(name);
    String shuffle = ShuffleHandler.class.getName();
    String className =
        settings
            .find(classKey)
            .orElse(name.equals(ShuffleHandler.MAPREDUCE_SHUFFLE_SERVICEID) ? shuffle : "");
    if (className.isEmpty()) {
      throw settings.invalid(classKey, "the class of the auxiliary service " + name);
    }
    if (className.equals(shuffle)) {
      return ShuffleService.class;
    }
    ClassLoader loader = ServiceClasses.class.getClassLoader();
    Optional<String> classPath = settings.find(WorkerKeys.AUX_CLASS_PATH.named(name));
    if (classPath.isPresent()) {
      loader =
          new ApplicationClassLoader(
              classPath.get(), loader, settings.get(WorkerKeys.AUX_SYSTEM_CLASSES.named(name)));
    }
    return Class.forName(className, false, loader).asSubclass(AuxiliaryService.class);
  }

  /** Initializes the service, and runs {@code start} under its class loader. */
  static void launch(
      AuxiliaryService service, Settings settings, Disks disks, Path recoveryDir, Runnable start) {
    Configuration conf = settings.hadoop();
    conf.setClassLoader(service.getClass().getClassLoader());
    conf.set(WorkerKeys.LOCAL_DIRS.key(), localDirs(disks));
    service.setAuxiliaryLocalPathHandler(new LocalPaths(disks));
    service.setRecoveryPath(new org.apache.hadoop.fs.Path(recoveryDir.toString()));
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(conf.getClassLoader());
    try {
      service.init(conf);
      start.run();
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  static String localDirs(Disks disks) {
    return disks.localDirs().stream().map(Path::toString).collect(Collectors.joining(","));
  }
}
