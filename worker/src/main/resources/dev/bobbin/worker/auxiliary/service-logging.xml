<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd HH:mm:ss.SSS} %-5level %logger{0}: %replace(%msg%n%rEx{12}){'[\p{Cc}&amp;&amp;[^\n\t]]', '?'}%nopex</pattern>
    </encoder>
  </appender>
  <logger name="org.apache.hadoop.util.NativeCodeLoader" level="OFF"/>
  <root level="WARN"><appender-ref ref="stderr"/></root>
</configuration>
