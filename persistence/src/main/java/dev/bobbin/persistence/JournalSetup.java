package dev.bobbin.persistence;

import akka.actor.ActorSystem;
import akka.actor.setup.Setup;
import akka.persistence.AtomicWrite;
import akka.persistence.jdbc.db.SlickDatabase;
import akka.persistence.jdbc.db.SlickDatabaseProvider;
import akka.persistence.jdbc.journal.JdbcAsyncWriteJournal;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.util.concurrent.TimeUnit;
import scala.collection.immutable.Seq;
import scala.concurrent.Future;
import scala.runtime.BoxedUnit;
import scala.util.Try;
import slick.jdbc.JdbcBackend$;
import slick.jdbc.SQLiteProfile$;
import slick.util.AsyncExecutor;
import slick.util.AsyncExecutor$;

/** Hands an open {@link Database} to akka-persistence-jdbc, through the actor system's set-up. */
public final class JournalSetup extends Setup {
  private static final int MAX_QUEUED_STATEMENTS = 100_000;

  private final Database database;

  public JournalSetup(Database database) {
    this.database = database;
  }

  /** The Akka settings that select this journal and its stored format. */
  public static Config config() {
    return ConfigFactory.parseResources("bobbin-journal.conf");
  }

  private static Database databaseOf(ActorSystem system) {
    return system.settings().setup().get(JournalSetup.class).orElseThrow().database;
  }

  /** Gives Slick the database's own pool. */
  public static final class Provider implements SlickDatabaseProvider, SlickDatabase {
    private final slick.jdbc.JdbcBackend.DatabaseDef slickDatabase;

    public Provider(ActorSystem system) {
      Database database = databaseOf(system);
      int connections = database.writer().getMaximumPoolSize();
      AsyncExecutor executor =
          AsyncExecutor$.MODULE$.apply(
              "journal",
              connections,
              connections,
              MAX_QUEUED_STATEMENTS,
              connections,
              scala.concurrent.duration.Duration.create(1, TimeUnit.MINUTES),
              false);
      system.registerOnTermination(executor::close);
      slickDatabase =
          JdbcBackend$.MODULE$
              .Database()
              .forDataSource(database.writer(), scala.Option.apply(connections), executor, false);
    }

    @Override
    public SlickDatabase database(Config config) {
      return this;
    }

    @Override
    public slick.jdbc.JdbcBackend.DatabaseDef database() {
      return slickDatabase;
    }

    @Override
    public slick.jdbc.JdbcProfile profile() {
      return SQLiteProfile$.MODULE$;
    }

    @Override
    public boolean allowShutdown() {
      return false;
    }
  }

  /** The stock journal, noting why writes fail: an actor only learns that it must restart. */
  public static final class Journal extends JdbcAsyncWriteJournal {
    private final Database database = databaseOf(context().system());

    public Journal(Config config) {
      super(config);
    }

    @Override
    public Future<Seq<Try<BoxedUnit>>> asyncWriteMessages(Seq<AtomicWrite> messages) {
      Future<Seq<Try<BoxedUnit>>> written = super.asyncWriteMessages(messages);
      written.onComplete(
          result -> {
            if (result.isFailure()) {
              database.journalFailed(result.failed().get());
            }
            return BoxedUnit.UNIT;
          },
          scala.concurrent.ExecutionContext.parasitic$.MODULE$);
      return written;
    }
  }
}
