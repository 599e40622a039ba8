package dev.bobbin.persistence.timeline;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A timeline entity, or the part of one that a write adds or a read asked for.
 *
 * @param app the number of its application
 * @param subAppUser set if it is also listed under that user
 */
public record StoredEntity(
    int app,
    String type,
    String id,
    long idPrefix,
    @Nullable Long createdAt,
    @Nullable String subAppUser,
    List<Cell> cells) {
  public StoredEntity with(List<Cell> changed) {
    return new StoredEntity(app, type, id, idPrefix, createdAt, subAppUser, changed);
  }

  public Stream<Cell> cells(Cell.Kind kind) {
    return cells.stream().filter(cell -> cell.kind() == kind);
  }
}
