package dev.bobbin.cli;

import com.google.common.base.Splitter;
import dev.bobbin.cli.client.LocalCluster;
import dev.bobbin.cli.client.UserToken;
import dev.bobbin.cli.server.Deployment;
import dev.bobbin.cli.server.Home;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Shell;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.hadoop.security.token.Token;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "env",
    description = "Print the exports that stock clients need: eval \"$(bobbin env)\"")
final class EnvCommand implements Callable<Integer> {
  @Option(
      names = "--conf",
      paramLabel = "DIR",
      description =
          "The client directory that `bobbin init` wrote or, with --token, a copy of its conf. Default: the data directory's cluster.")
  private @Nullable Path client;

  @Option(
      names = "--token",
      paramLabel = "FILE",
      description = "A file from `bobbin token create`. Default: the owner's token.")
  private @Nullable Path given;

  @Mixin private DataOption option = new DataOption();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Path conf = configuration();
    Path tokenFile =
        given == null
            ? Deployment.tokenBeside(conf).orElseThrow()
            : given.toAbsolutePath().normalize();
    Token<?> token = UserToken.read(tokenFile);
    Map<String, String> exports = new LinkedHashMap<>();
    exports.put("HADOOP_CONF_DIR", conf.toString());
    exports.put("HADOOP_TOKEN_FILE_LOCATION", tokenFile.toString());
    exports.put("HADOOP_USER_NAME", UserToken.owner(token));
    exports.put("HADOOP_CLASSPATH", hadoopClassPath());
    exports.put("BOBBIN_TOKEN", token.encodeToUrlString());
    exports.forEach(
        (name, value) -> System.out.println("export " + name + "=" + Shell.word(value)));
    return 0;
  }

  private Path configuration() throws IOException, InterruptedException {
    if (client != null && given != null && Files.exists(client.resolve("yarn-site.xml"))) {
      return client.toAbsolutePath().normalize();
    }
    if (client != null) {
      return Deployment.clientConfIn(client.toAbsolutePath().normalize())
          .orElseThrow(
              () ->
                  new SetupException(
                      "%s is not a client directory from `bobbin init`: it lacks token or conf/yarn-site.xml."
                          .formatted(client)));
    }
    LocalCluster.awaitManager(option.get(), new Screen());
    return option.get().clientConf();
  }

  /** What the user has, and the selectors once, however often this is evaluated. */
  private static String hadoopClassPath() {
    Set<String> entries = new LinkedHashSet<>();
    Splitter.on(':')
        .omitEmptyStrings()
        .split(System.getenv().getOrDefault("HADOOP_CLASSPATH", ""))
        .forEach(entries::add);
    entries.add(Home.tokenSelectorsJar().toString());
    return String.join(":", entries);
  }
}
