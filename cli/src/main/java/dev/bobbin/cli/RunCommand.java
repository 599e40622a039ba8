package dev.bobbin.cli;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.master.Job;
import dev.bobbin.cli.master.Where;
import dev.bobbin.cli.run.Attachment;
import dev.bobbin.cli.run.Heading;
import dev.bobbin.cli.run.Staging;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.demand.Terms;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.ImageVariables;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description = "Run a command in containers, and stream their output.",
    showEndOfOptionsDelimiterInUsageHelp = true,
    footer = {
      "",
      "Example:",
      "  bobbin run -n 3 -- sh -c 'echo task $BOBBIN_INDEX of $BOBBIN_COUNT'"
    })
final class RunCommand implements Callable<Integer> {
  private static final int MAX_DEFAULT_NAME = 60;
  private static final String IMAGE_FILE = ".bobbin-image.tar";
  private static final String AUTH_FILE = ".bobbin-registry.json";

  @Option(names = "-n", paramLabel = "COUNT", description = "How many containers. Default: 1.")
  private int count = 1;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      converter = Megabytes.class,
      description = "Memory for each, such as 512m or 2g. Default: 1g.")
  private long memoryMb = 1024;

  @Option(names = "--vcores", paramLabel = "COUNT", description = "Vcores for each. Default: 1.")
  private int vcores = 1;

  @Option(names = "--gpus", paramLabel = "COUNT", description = "GPUs for each.")
  private long gpus;

  @Option(
      names = "--resource",
      paramLabel = "NAME=COUNT",
      description = "Another resource for each.")
  private Map<String, Long> resources = new TreeMap<>();

  @Option(
      names = "--file",
      paramLabel = "PATH[#NAME]",
      description = "A file or directory, as a path or a URL, to put in the working directory.")
  private List<String> files = new ArrayList<>();

  @Option(
      names = "--archive",
      paramLabel = "PATH[#NAME]",
      description = "A zip, jar, tar, tar.gz or tgz to unpack there, as directory NAME.")
  private List<String> archives = new ArrayList<>();

  @Option(
      names = "--env",
      paramLabel = "NAME[=VALUE]",
      description = "A variable. Without a value, it has the one that it has here.")
  private List<String> variables = new ArrayList<>();

  @Option(names = "--queue", paramLabel = "QUEUE", description = "Default: default.")
  private String queue = YarnConfiguration.DEFAULT_QUEUE_NAME;

  @Option(
      names = "--priority",
      paramLabel = "NUMBER",
      description = "Higher goes first in its queue.")
  private @Nullable Integer priority;

  @Option(
      names = "--label",
      paramLabel = "LABEL",
      description = "Run on the workers with this label.")
  private @Nullable String label;

  @Option(names = "--host", paramLabel = "HOST", description = "Prefer this host.")
  private @Nullable String host;

  @Option(names = "--rack", paramLabel = "RACK", description = "Prefer this rack.")
  private @Nullable String rack;

  @Option(names = "--strict", description = "Run nowhere but on that host or rack.")
  private boolean strict;

  @Option(
      names = "--where",
      paramLabel = "ATTRIBUTE=VALUE",
      description = "Run only on nodes with this attribute.")
  private Map<String, String> attributes = new TreeMap<>();

  @Option(names = "--spread", description = "Run at most one task on a node.")
  private boolean spread;

  @Option(names = "--pack", description = "Run the tasks on as few nodes as have room.")
  private boolean pack;

  @Option(names = "--name", paramLabel = "NAME", description = "Default: the program's name.")
  private @Nullable String name;

  @Option(
      names = "--retries",
      paramLabel = "COUNT",
      description = "How often to run a failed task again. Default: 0.")
  private int retries;

  @Option(
      names = "--gang",
      description = "Start all tasks together, as ranks. If one fails, all stop.")
  private boolean gang;

  @Option(names = "--service", description = "Keep the tasks running until the job is killed.")
  private boolean service;

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "End each task after this long, such as 2h. Default: never.")
  private @Nullable Duration time;

  @Option(
      names = "--tag",
      paramLabel = "TAG",
      description = "A tag, by which usage can be added up.")
  private List<String> tags = new ArrayList<>();

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "Run in this image: a registry's reference, or oci-archive:PATH.")
  private @Nullable String image;

  @Option(
      names = "--registry-auth",
      paramLabel = "FILE",
      description = "Docker's config.json, with your login to that registry.")
  private @Nullable String registryAuth;

  @Mixin private Sending sending = new Sending();

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Parameters(
      paramLabel = "COMMAND",
      arity = "1..*",
      description = "The program and its arguments. No shell reads them.")
  private List<String> command = new ArrayList<>();

  static final class Megabytes implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return Arguments.megabytes(text);
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Job job = job();
    Heading heading =
        new Heading(requireNonNullElse(name, defaultName()), queue, label, priority, allTags());
    List<String> allFiles = new ArrayList<>(files);
    imageArchive().ifPresent(path -> allFiles.add(path + "#" + IMAGE_FILE));
    Optional.ofNullable(registryAuth).ifPresent(path -> allFiles.add(path + "#" + AUTH_FILE));
    List<Attachment> attachments = Attachment.parse(allFiles, archives);
    Screen screen = new Screen();
    Connection connection = cluster.connect(screen);
    return sending.send(
        connection,
        screen,
        job,
        heading,
        app -> Staging.attach(job, attachments, app, connection, screen));
  }

  Job job() {
    refuse(gang && service, "A job is a --gang or a --service, not both.");
    refuse(spread && pack, "--spread and --pack contradict each other.");
    refuse(
        service && retries > 0,
        "A --service starts its tasks again without end, so it takes no --retries.");
    refuse(registryAuth != null && image == null, "--registry-auth needs --image.");
    Map<String, Long> amounts = new TreeMap<>(resources);
    if (gpus != 0) {
      amounts.put(ResourceInformation.GPU_URI, gpus);
    }
    amounts.forEach(
        (type, amount) -> {
          refuse(amount < 0, "A container cannot have %d of %s.".formatted(amount, type));
          refuse(
              type.matches("memory(-mb)?|vcores"),
              "Ask for %s with --memory or --vcores.".formatted(type));
        });

    Map<String, String> environment = new TreeMap<>();
    for (String variable : variables) {
      String[] parts = variable.split("=", 2);
      String value = parts.length == 2 ? parts[1] : System.getenv(parts[0]);
      if (value == null) {
        throw new SetupException(
            "--env %s has no value, here or in your environment. Write NAME=VALUE."
                .formatted(variable));
      }
      environment.put(parts[0], value);
    }
    if (registryAuth != null) {
      environment.put(ImageVariables.of("runc", "CLIENT_CONFIG"), AUTH_FILE);
    }
    Where.Closeness closeness =
        spread ? Where.Closeness.SPREAD : pack ? Where.Closeness.PACK : Where.Closeness.ANY;
    return new Job(
            command,
            environment,
            count,
            List.of(),
            gang ? Job.Kind.GANG : service ? Job.Kind.SERVICE : Job.Kind.BATCH,
            memoryMb,
            vcores,
            amounts,
            retries,
            imageArchive().isPresent() ? ImageVariables.ARCHIVE + IMAGE_FILE : image,
            new Where(host, rack, strict, closeness, attributes).checked(),
            List.of(),
            null)
        .checked();
  }

  private Set<String> allTags() {
    Set<String> all = new TreeSet<>(tags);
    if (gang) {
      all.add(Terms.GANG_TAG);
    }
    if (image != null) {
      all.add(Terms.IMAGE_TAG);
    }
    if (time != null) {
      refuse(time.toSeconds() < 1, "--time must be at least 1s.");
      all.add(Terms.LIMIT_TAG + time.toSeconds());
    }
    return all;
  }

  private Optional<String> imageArchive() {
    return Optional.ofNullable(image)
        .filter(text -> text.startsWith(ImageVariables.ARCHIVE) || text.endsWith(".tar"))
        .map(text -> text.replaceFirst("^" + ImageVariables.ARCHIVE, ""));
  }

  private static void refuse(boolean wrong, String why) {
    if (wrong) {
      throw new SetupException(why);
    }
  }

  /** Without the arguments, which may be secret, as every user can list names. */
  private String defaultName() {
    String program = new File(command.get(0)).getName();
    return program.substring(0, Math.min(program.length(), MAX_DEFAULT_NAME));
  }
}
