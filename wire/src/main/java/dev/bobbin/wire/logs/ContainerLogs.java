package dev.bobbin.wire.logs;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.javalin.http.NotFoundResponse;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A container and its log files, as workers, aggregates and managers list them. */
public record ContainerLogs(
    String id,
    String node,
    boolean master,
    boolean ended,
    @Nullable Integer exitCode,
    String diagnostics,
    List<LogFile> files) {
  /**
   * A worker gives a file that it is about to upload from a running container a name that no other
   * has.
   */
  public record LogFile(String name, long size) {
    private static final String ROLLED = ".rolled-";
    private static final Pattern ENDING = Pattern.compile(Pattern.quote(ROLLED) + "\\d{13}$");

    public LogFile rolledAt(long time) {
      return new LogFile(name + ROLLED + time, size);
    }

    public boolean wasRolled() {
      return ENDING.matcher(name).find();
    }

    /** What its container called it. */
    public String originalName() {
      return ENDING.matcher(name).replaceFirst("");
    }
  }

  /** An application's containers on one worker. {@code failure} says why some are left out. */
  public record Listing(
      List<ContainerLogs> containers,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String failure) {}

  public ContainerLogs with(List<LogFile> others) {
    return new ContainerLogs(id, node, master, ended, exitCode, diagnostics, others);
  }

  /** The attempt's and the container's numbers, which end the id. */
  public String shortId() {
    return id.substring(id.lastIndexOf('_', id.lastIndexOf('_') - 1) + 1);
  }

  /** Answers 404 if there is no such file. */
  public LogFile file(String name) {
    return files.stream()
        .filter(file -> file.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new NotFoundResponse(
                    "%s has no log \"%s\". It has: %s."
                        .formatted(
                            id,
                            name,
                            files.stream().map(LogFile::name).collect(Collectors.joining(", ")))));
  }
}
