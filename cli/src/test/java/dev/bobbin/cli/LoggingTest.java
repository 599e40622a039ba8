package dev.bobbin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.spi.FilterReply;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoggingTest {
  @ParameterizedTest
  @CsvSource({
    "handler 7 call Call#11: output error, DENY",
    "Failed to send deferred response. CallId=405, DENY",
    "Out of Memory in server select, NEUTRAL"
  })
  void aCallerThatHangsUpIsNoWarning(String message, FilterReply expected) {
    LoggingEvent event = new LoggingEvent();
    event.setLoggerName("org.apache.hadoop.ipc.Server");
    event.setMessage(message);

    assertThat(new Logging.CallerHasLeft().decide(event)).isEqualTo(expected);
  }
}
