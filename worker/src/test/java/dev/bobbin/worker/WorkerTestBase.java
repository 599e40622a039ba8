package dev.bobbin.worker;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a manager and a data directory of its own. */
abstract class WorkerTestBase {
  @TempDir Path dir;
  Rig rig;

  @BeforeEach
  void startManager() throws IOException {
    rig = new Rig(dir);
  }

  @AfterEach
  void stopEverything() throws IOException {
    rig.close();
  }
}
