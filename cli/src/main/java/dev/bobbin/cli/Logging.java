package dev.bobbin.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.filter.Filter;
import ch.qos.logback.core.spi.FilterReply;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends logs to stderr. It is set up in code because parsing XML would slow every command. */
final class Logging {
  /** Each of these logs a failure that Bobbin also reports in its own words, or mere noise. */
  private static final List<String> SILENCED =
      List.of(
          "org.apache.hadoop.conf.Configuration",
          "org.apache.hadoop.ipc.Client",
          "org.apache.hadoop.util.NativeCodeLoader",
          "org.apache.hadoop.metrics2.impl.MetricsConfig",
          "io.javalin.Javalin",
          "io.netty.util.internal.MacAddressUtil",
          // While a manager is away these repeat, several times a second, what Membership says
          // once.
          "akka.cluster.sharding.DDataShardCoordinator",
          "akka.cluster.ClusterHeartbeat",
          "akka.stream.Materializer",
          "akka.remote.artery.compress.InboundActorRefCompression");

  /**
   * Hadoop's RPC server complains when it cannot answer a caller that has hung up, which is no
   * fault of the server's.
   */
  static final class CallerHasLeft extends Filter<ILoggingEvent> {
    @Override
    public FilterReply decide(ILoggingEvent event) {
      String message =
          event.getLoggerName().equals("org.apache.hadoop.ipc.Server")
              ? event.getFormattedMessage()
              : "";
      return message.endsWith(": output error")
              || message.startsWith("Failed to send deferred response")
          ? FilterReply.DENY
          : FilterReply.NEUTRAL;
    }
  }

  private Logging() {}

  /** For commands, which report failures themselves. */
  static void silence() {
    context().reset();
    context().getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
  }

  /** For servers. Libraries stay at warnings, because their debug output can hold secrets. */
  static void toStderr() {
    LoggerContext context = context();
    PatternLayoutEncoder encoder = new PatternLayoutEncoder();
    encoder.setContext(context);
    // Users' text reaches the log in names and diagnostics, and the log may be a terminal.
    encoder.setPattern(
        "%d{yyyy-MM-dd HH:mm:ss.SSS} %-5level %logger{0}: "
            + "%replace(%msg%n%rEx{12}){'[\\p{Cc}&&[^\\n\\t]]', '?'}%nopex");
    encoder.start();
    ConsoleAppender<ILoggingEvent> stderr = new ConsoleAppender<>();
    stderr.setContext(context);
    stderr.setTarget("System.err");
    stderr.setEncoder(encoder);
    stderr.addFilter(new CallerHasLeft());
    stderr.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(stderr);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
    context
        .getLogger("dev.bobbin")
        .setLevel(Level.toLevel(System.getenv("BOBBIN_LOG"), Level.INFO));
    SILENCED.forEach(name -> context.getLogger(name).setLevel(Level.OFF));
  }

  private static LoggerContext context() {
    return (LoggerContext) LoggerFactory.getILoggerFactory();
  }
}
