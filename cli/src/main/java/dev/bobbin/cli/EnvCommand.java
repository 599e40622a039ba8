package dev.bobbin.cli;

import com.google.common.base.Splitter;
import dev.bobbin.cli.client.LocalCluster;
import dev.bobbin.cli.client.UserToken;
import dev.bobbin.cli.server.Home;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Shell;
import dev.bobbin.settings.DataDir;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.hadoop.security.token.Token;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "env",
    description = "Print the exports that stock clients need: eval \"$(bobbin env)\"")
final class EnvCommand implements Callable<Integer> {
  @Mixin private DataOption option = new DataOption();

  @Override
  public Integer call() throws IOException, InterruptedException {
    DataDir data = option.get();
    LocalCluster.awaitManager(data, new Screen());
    Token<?> token = UserToken.read(data.clientToken());
    Map<String, String> exports = new LinkedHashMap<>();
    exports.put("HADOOP_CONF_DIR", data.clientConf().toString());
    exports.put("HADOOP_TOKEN_FILE_LOCATION", data.clientToken().toString());
    exports.put("HADOOP_USER_NAME", UserToken.owner(token));
    exports.put("HADOOP_CLASSPATH", hadoopClassPath());
    exports.put("BOBBIN_TOKEN", token.encodeToUrlString());
    exports.forEach(
        (name, value) -> System.out.println("export " + name + "=" + Shell.word(value)));
    return 0;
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
