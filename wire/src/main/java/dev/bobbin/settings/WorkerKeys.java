package dev.bobbin.settings;

import static dev.bobbin.settings.Setting.setting;
import static dev.bobbin.settings.Syntax.COUNT;
import static dev.bobbin.settings.Syntax.FLAG;
import static dev.bobbin.settings.Syntax.LIST;
import static dev.bobbin.settings.Syntax.MILLIS;
import static dev.bobbin.settings.Syntax.PORT;
import static dev.bobbin.settings.Syntax.POSITIVE;
import static dev.bobbin.settings.Syntax.TEXT;
import static dev.bobbin.settings.Syntax.decimal;
import static dev.bobbin.settings.Syntax.integer;
import static dev.bobbin.settings.Syntax.number;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.List;

/** The settings that only workers read. */
public interface WorkerKeys {
  String NM = "yarn.nodemanager.";
  String OWN = "bobbin.worker.";
  String DISKS = NM + "disk-health-checker.";
  String HEALTH = NM + "health-checker.";

  Setting<String> TOKEN_FILE =
      setting(OWN + "token-file", TEXT, "The token with which the worker joins");
  Setting<String> SHUFFLE_KEYS_DIR =
      setting("bobbin.tls.worker-dir", TEXT, "Where the shuffle's key store is");
  Setting<Integer> MEMORY_MB =
      setting(NM + "resource.memory-mb", POSITIVE, "Memory for containers; -1 detects it");
  Setting<Integer> VCORES =
      setting(NM + "resource.cpu-vcores", POSITIVE, "Vcores for containers; -1 detects them");
  Setting<String> RESOURCE_AMOUNT =
      setting(NM + "resource-type.NAME", TEXT, "The amount of a countable resource");
  Setting<List<String>> PLUGINS =
      setting(NM + "resource-plugins", LIST, List.of(), "With yarn.io/gpu, GPUs are detected");
  Setting<List<String>> GPU_DEVICES =
      setting(NM + "resource-plugins.gpu.allowed-gpu-devices", LIST, List.of("auto"), "The GPUs");
  Setting<String> LABEL =
      setting(NM + "node-labels.provider.configured-node-partition", TEXT, "The worker's label");

  Setting<String> ADMIN_ENV =
      setting(
          NM + "admin-env",
          TEXT,
          "MALLOC_ARENA_MAX=$MALLOC_ARENA_MAX",
          "Variables that every container gets");
  Setting<String> ADMIN_VARIABLE =
      setting(NM + "admin-env.NAME", TEXT, "One more of them, which may hold commas");
  Setting<String> SHARED_ACCOUNT =
      setting(OWN + "shared-account", TEXT, "The account for every user's containers");
  Setting<String> UNVERIFIED_ACCOUNT =
      setting(
          NM + "linux-container-executor.nonsecure-mode.local-user",
          TEXT,
          "nobody",
          "A root worker's account for containers under --auth simple");
  Setting<String> RUNTIME =
      setting(
          NM + "runtime.linux.type",
          TEXT,
          "default",
          "For a container that names none: default, docker or runc");
  Setting<List<String>> RUNTIMES =
      setting(
          NM + "runtime.linux.allowed-runtimes",
          LIST,
          List.of("default"),
          "With docker or runc, containers may have images");
  Setting<String> DOCKER_IMAGE =
      setting(NM + "runtime.linux.docker.image-name", TEXT, "For a container that names none");
  Setting<List<String>> DEFAULT_RO_MOUNTS =
      setting(
          NM + "runtime.linux.docker.default-ro-mounts",
          LIST,
          List.of(),
          "SOURCE:TARGET, read-only in every image");
  Setting<List<String>> DEFAULT_RW_MOUNTS =
      setting(
          NM + "runtime.linux.docker.default-rw-mounts",
          LIST,
          List.of(),
          "SOURCE:TARGET, writable in every image");
  Setting<List<String>> REGISTRIES =
      setting("docker.trusted.registries", LIST, List.of(), "From where images may come");
  Setting<List<String>> RO_MOUNTS =
      setting("docker.allowed.ro-mounts", LIST, List.of(), "What an image may mount read-only");
  Setting<List<String>> RW_MOUNTS =
      setting("docker.allowed.rw-mounts", LIST, List.of(), "What an image may mount");
  Setting<Duration> PULL_PATIENCE =
      setting(
          OWN + "pull-silence-seconds",
          Syntax.SECONDS,
          Duration.ofMinutes(2),
          "How long the pull of an image may stand still");
  Setting<String> DEVICE_DIR =
      setting(OWN + "gpu-device-dir", TEXT, "/dev", "Where the GPUs' device files are");
  Setting<String> ATTRIBUTES =
      setting(
          NM + "node-attributes.provider.configured-node-attributes",
          TEXT,
          "The worker's attributes, as NAME,STRING,VALUE with colons between");
  Setting<List<String>> ENV_WHITELIST =
      setting(
          NM + "env-whitelist",
          LIST,
          List.of(
              "JAVA_HOME",
              "HADOOP_COMMON_HOME",
              "HADOOP_HDFS_HOME",
              "HADOOP_CONF_DIR",
              "CLASSPATH_PREPEND_DISTCACHE",
              "HADOOP_YARN_HOME",
              "HADOOP_HOME",
              "PATH",
              "LANG",
              "TZ"),
          "The worker's variables that containers inherit");
  Setting<String> USER_HOME = setting(NM + "user-home-dir", TEXT, "/home/", "Containers' HOME");
  Setting<String> CGROUP =
      setting(OWN + "cgroup", TEXT, "own", "Where cgroups go: own, a path, or off");
  // Linux has no more process ids than this.
  Setting<Integer> MAX_PROCESSES =
      setting(
          OWN + "max-processes",
          integer(1, 1 << 22),
          10_000,
          "Processes and threads of one container");
  Setting<Boolean> MEMORY_CHECKED =
      setting(NM + "pmem-check-enabled", FLAG, true, "Whether memory limits are enforced");
  Setting<Duration> SAMPLING =
      setting(
          NM + "container-monitor.interval-ms",
          MILLIS,
          ofSeconds(1),
          "Time between memory samples");
  Setting<Integer> KILL_GRACE_MS =
      setting(NM + "sleep-delay-before-sigkill.ms", COUNT, 250, "Time from SIGTERM to SIGKILL");

  Setting<List<String>> LOCAL_DIRS =
      setting(NM + "local-dirs", LIST, "Directories for containers' files");
  Setting<List<String>> LOG_DIRS =
      setting(NM + "log-dirs", LIST, "Directories for containers' logs");
  Setting<Integer> CACHE_MB =
      setting(NM + "localizer.cache.target-size-mb", COUNT, 10_240, "The size of the cache");
  Setting<Integer> MAX_RESOURCE_MB =
      setting(OWN + "max-resource-mb", POSITIVE, 102_400, "The size of one resource, unpacked");
  Setting<List<String>> RESOURCE_SCHEMES =
      setting(
          OWN + "resource-schemes",
          LIST,
          List.of("hdfs", "webhdfs", "swebhdfs", "http", "https"),
          "What the worker reads for other accounts");
  Setting<Long> MAX_SCRATCH_MB =
      setting(OWN + "max-scratch-mb", number(1, 1L << 40), "The limit on scratch files");
  Setting<Long> MAX_KEPT_LOGS_MB =
      setting(OWN + "max-kept-logs-mb", number(1, 1L << 40), "The limit on all kept logs");
  Setting<Long> MAX_LOG_BYTES =
      setting(
          NM + "container-log-monitor.total-size-limit-bytes",
          number(1, Long.MAX_VALUE),
          "The limit on one container's logs");
  Setting<Duration> MEASURING =
      setting(
          NM + "container-log-monitor.interval-ms",
          MILLIS,
          ofSeconds(10),
          "Time between measurements of logs and scratch files");
  Setting<String> LOG_COMPRESSION =
      setting(
          NM + "log-aggregation.compression-type", TEXT, "none", "Of uploaded logs: none or gz");

  Setting<Duration> LEAST_ROLLING =
      setting(
          NM + "log-aggregation.roll-monitoring-interval-seconds.min",
          Syntax.SECONDS_OR_NONE,
          Duration.ofHours(1),
          "The least time between rolling uploads");
  Setting<Boolean> ANY_ROLLING =
      setting(NM + "log-aggregation.debug-enabled", FLAG, false, "Lifts that least time");
  Setting<Integer> ROLLED_FILES =
      setting(
          NM + "log-aggregation.num-log-files-per-app",
          POSITIVE.or("0", 30).or("-1", 30),
          30,
          "Rolling uploads that are kept, as TFile");
  Setting<Boolean> DISKS_CHECKED =
      setting(DISKS + "enable", FLAG, true, "Whether disks are checked");
  Setting<Duration> DISK_INTERVAL =
      setting(DISKS + "interval-ms", MILLIS, ofSeconds(10), "Time between checks of disks");
  Setting<Duration> DISK_TIMEOUT =
      setting(OWN + "disk-timeout-ms", MILLIS, ofSeconds(30), "How long a disk may be silent");
  Setting<Integer> MIN_FREE_MB =
      setting(DISKS + "min-free-space-per-disk-mb", COUNT, 128, "The least free space");
  Setting<Double> MAX_DISK_USE =
      setting(
          DISKS + "max-disk-utilization-per-disk-percentage",
          decimal(100),
          100.0,
          "How full a disk may be");
  Setting<Double> MIN_GOOD_DISKS =
      setting(
          DISKS + "min-healthy-disks", decimal(1), 0.25, "The share of disks that must be good");
  Setting<List<String>> SCRIPTS =
      setting(HEALTH + "scripts", LIST, List.of("script"), "Names of health scripts");
  Setting<Boolean> SCRIPTS_FIRST =
      setting(HEALTH + "run-before-startup", FLAG, false, "Whether registration waits for scripts");
  Setting<Duration> SCRIPTS_INTERVAL =
      setting(HEALTH + "interval-ms", MILLIS, ofMinutes(10), "Time between a script's runs");
  Setting<Duration> SCRIPTS_TIMEOUT =
      setting(HEALTH + "timeout-ms", MILLIS, ofMinutes(20), "How long a script may take");
  Setting<String> SCRIPT_PATH = setting(HEALTH + "NAME.path", TEXT, "One script's file");
  Setting<List<String>> SCRIPT_ARGUMENTS =
      setting(HEALTH + "NAME.opts", LIST, List.of(), "One script's arguments");
  Setting<Duration> SCRIPT_INTERVAL =
      setting(HEALTH + "NAME.interval-ms", MILLIS, "One script's own interval");
  Setting<Duration> SCRIPT_TIMEOUT =
      setting(HEALTH + "NAME.timeout-ms", MILLIS, "One script's own time-out");

  Setting<List<String>> AUX_SERVICES =
      setting(NM + "aux-services", LIST, List.of("mapreduce_shuffle"), "Auxiliary services");
  Setting<String> AUX_CLASS = setting(NM + "aux-services.NAME.class", TEXT, "One service's class");
  Setting<String> AUX_CLASS_PATH =
      setting(NM + "aux-services.NAME.classpath", TEXT, "One service's jars");
  Setting<List<String>> AUX_SYSTEM_CLASSES =
      setting(
          NM + "aux-services.NAME.system-classes",
          LIST,
          List.of(),
          "The classes that one service takes from the worker");
  Setting<Integer> SERVICE_UID =
      setting(
          OWN + "service-uid",
          POSITIVE,
          65_533,
          "The user and group id of a root worker's other services");
  Setting<Integer> SHUFFLE_PORT =
      setting("mapreduce.shuffle.port", PORT, 13_562, "The shuffle's port");
  Setting<Boolean> SHUFFLE_TLS =
      setting(
          "mapreduce.shuffle.ssl.enabled", FLAG, "Whether the shuffle serves only TLS, or none");
  Setting<Integer> SHUFFLE_THREADS =
      setting("mapreduce.shuffle.max.threads", COUNT, 0, "The shuffle's threads; 0 for two a core");
}
