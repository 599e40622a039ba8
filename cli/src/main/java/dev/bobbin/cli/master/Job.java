package dev.bobbin.cli.master;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.text.Json;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.TaskNotes;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.jspecify.annotations.Nullable;

/**
 * What {@code bobbin run} asks its master to do. The fields are the JSON that travels, and is
 * stored.
 *
 * @param only the tasks to run, if not all {@code count}
 * @param resources of each container, besides memory and vcores
 */
public record Job(
    List<String> command,
    Map<String, String> environment,
    int count,
    List<Integer> only,
    Kind kind,
    long memoryMb,
    int vcores,
    Map<String, Long> resources,
    int retries,
    @Nullable String image,
    Where where,
    List<Input> inputs,
    @Nullable URI staging) {
  /** Their hosts fit one variable. */
  private static final int MAX_RANKS = 1_000;

  private static final int MAX_COUNT = 100_000;
  private static final int MAX_RETRIES = 1_000;

  /** Linux allows 128 KiB in one argument or variable, and the command reaches bash as one. */
  private static final int MAX_TEXT_BYTES = 120_000;

  private static final Text KEY = new Text(TaskNotes.JOB_KEY);

  /** How its tasks relate, and whether they are meant to end. */
  public enum Kind {
    BATCH,
    GANG,
    SERVICE
  }

  /** A job in format 1 lacks these. */
  public Job {
    only = requireNonNullElse(only, List.of());
    kind = requireNonNullElse(kind, Kind.BATCH);
    resources = requireNonNullElse(resources, Map.of());
  }

  public List<Integer> tasks() {
    return only.isEmpty() ? IntStream.range(0, count).boxed().toList() : only;
  }

  public Job withOnly(List<Integer> tasks) {
    return new Job(
        command,
        environment,
        count,
        tasks,
        kind,
        memoryMb,
        vcores,
        resources,
        retries,
        image,
        where,
        inputs,
        staging);
  }

  /** In the wire form, for Hadoop's record drops the types that this JVM has not heard of. */
  ResourceProto size() {
    ResourceProto.Builder size =
        ResourceProto.newBuilder().setMemory(memoryMb).setVirtualCores(vcores);
    resources.forEach(
        (name, amount) ->
            size.addResourceValueMap(
                ResourceInformationProto.newBuilder().setKey(name).setValue(amount).setUnits("")));
    return size.build();
  }

  /** A file that workers localize. */
  public record Input(String name, URI source, boolean archive, long size, long timestamp) {}

  /** This job, if its values are within their limits. */
  public Job checked() {
    requireWithin("-n", count, 1, kind == Kind.GANG ? MAX_RANKS : MAX_COUNT);
    requireWithin("--vcores", vcores, 1, Integer.MAX_VALUE);
    requireWithin("--retries", retries, 0, MAX_RETRIES);
    requireShort("The command", TaskScript.quote(command));
    environment.forEach(
        (name, value) -> {
          if (!name.matches("[A-Za-z_]\\w*")) {
            throw new SetupException(
                "--env takes names of letters, digits and underscores, not \"%s\"."
                    .formatted(name));
          }
          requireShort("--env " + name, value);
        });
    return this;
  }

  /** {@code staging} is the directory of the inputs that were uploaded for this job. */
  public Job with(List<Input> inputs, @Nullable URI staging) {
    return new Job(
        command,
        environment,
        count,
        only,
        kind,
        memoryMb,
        vcores,
        resources,
        retries,
        image,
        where,
        inputs,
        staging);
  }

  /** Deletes the uploaded inputs. If that fails, the result says so. */
  public Optional<String> removeStaging(Configuration conf) {
    if (staging != null) {
      try (FileSystem files = FileSystem.newInstance(staging, conf)) {
        files.delete(new org.apache.hadoop.fs.Path(staging), true);
      } catch (IOException e) {
        return Optional.of("Cannot delete %s: %s".formatted(staging, Causes.describe(e)));
      }
    }
    return Optional.empty();
  }

  /**
   * The job as a launch context's credentials. They reach the master without a shared file system,
   * and YARN treats them as secret, as the command and its variables may be.
   */
  public ByteBuffer asCredentials(Credentials fileSystemTokens) throws IOException {
    Credentials credentials = new Credentials(fileSystemTokens);
    credentials.addSecretKey(KEY, Json.format(this).getBytes(UTF_8));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    credentials.writeTokenStorageToStream(new DataOutputStream(bytes));
    return ByteBuffer.wrap(bytes.toByteArray());
  }

  public static Job from(Credentials credentials) throws IOException {
    byte[] json = credentials.getSecretKey(KEY);
    if (json == null) {
      throw new SetupException("There is no job to run. Only `bobbin run` starts this command.");
    }
    return Json.parse(json, Job.class);
  }

  private static void requireWithin(String option, int value, int min, int max) {
    if (value < min || value > max) {
      throw new SetupException(
          "%s is %d, but must be from %d to %d.".formatted(option, value, min, max));
    }
  }

  private static void requireShort(String what, String text) {
    int bytes = text.getBytes(UTF_8).length;
    if (bytes > MAX_TEXT_BYTES) {
      throw new SetupException(
          "%s has %d bytes, and the limit is %d. Put it in a file, and send that with --file."
              .formatted(what, bytes, MAX_TEXT_BYTES));
    }
  }
}
