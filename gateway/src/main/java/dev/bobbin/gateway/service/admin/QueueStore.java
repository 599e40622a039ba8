package dev.bobbin.gateway.service.admin;

import dev.bobbin.cluster.queues.QueueEdit;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * The queues of a site that changes them with {@code yarn schedulerconf}. Its file counts until the
 * first change, and from then on the scheduler's journal does.
 */
public record QueueStore(Settings settings, SchedulerClient scheduler, AuditLog audit) {
  /** The queues as they were last changed, if they ever were. */
  Optional<QueueFile> edited() throws YarnException, IOException {
    QueueSource source =
        QueueFile.isEditable(settings) ? scheduler.queueSource() : QueueSource.NONE;
    return source.version() == 0
        ? Optional.empty()
        : Optional.of(QueueFile.of(settings, source.keys()));
  }

  public QueueSource current() throws YarnException, IOException {
    QueueSource stored = stored();
    return stored.version() > 0
        ? stored
        : new QueueSource(0, checked(() -> QueueFile.keys(settings)));
  }

  /** The keys that the edit would give, if they make valid queues. */
  public Map<String, String> tryOut(QueueEdit edit) throws YarnException, IOException {
    QueueSource before = current();
    Map<String, String> keys = checked(() -> edit.appliedTo(before.keys()));
    checked(() -> QueueFile.of(settings, keys));
    return keys;
  }

  /** Gives the keys that have no effect. */
  public List<String> edit(String user, QueueEdit edit) throws YarnException, IOException {
    return audit.call(
        user,
        "edit-queues",
        "",
        edit,
        () -> {
          QueueSource before = current();
          return replace(before, () -> edit.appliedTo(before.keys()));
        });
  }

  /** Goes back to what the file says. */
  public List<String> format(String user) throws YarnException, IOException {
    return audit.call(
        user, "reload-queues", "", "", () -> replace(stored(), () -> QueueFile.keys(settings)));
  }

  private List<String> replace(QueueSource before, Supplier<Map<String, String>> change)
      throws YarnException, IOException {
    Map<String, String> keys = checked(change);
    QueueFile file = checked(() -> QueueFile.of(settings, keys));
    scheduler.editQueues(new QueueSource(before.version() + 1, keys), file.queues());
    return file.unsupported();
  }

  private QueueSource stored() throws YarnException, IOException {
    if (!QueueFile.isEditable(settings)) {
      throw new YarnException(
          "The queues are kept in a file. To change them this way, use capacity-scheduler.xml and set %s=leveldb."
              .formatted(ManagerKeys.QUEUE_STORE));
    }
    return scheduler.queueSource();
  }

  private static <T> T checked(Supplier<T> reading) throws YarnException {
    try {
      return reading.get();
    } catch (SetupException e) {
      throw new YarnException(e.getMessage() + " The queues are unchanged.");
    }
  }
}
