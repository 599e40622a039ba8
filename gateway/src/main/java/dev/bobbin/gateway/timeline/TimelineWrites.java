package dev.bobbin.gateway.timeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.io.ByteStreams;
import dev.bobbin.collector.CollectorCommand.AuthorizeWrite;
import dev.bobbin.collector.CollectorToken;
import dev.bobbin.entity.Done;
import dev.bobbin.gateway.Access;
import dev.bobbin.gateway.Actors;
import dev.bobbin.gateway.apps.Apps;
import dev.bobbin.gateway.tokens.Tokens;
import dev.bobbin.gateway.web.NameCookie;
import dev.bobbin.gateway.web.WebServer;
import dev.bobbin.gateway.web.WebUsers;
import dev.bobbin.model.AppId;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.wire.TokenBytes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import io.javalin.http.ServiceUnavailableResponse;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.client.TimelineDelegationTokenIdentifier;
import org.jspecify.annotations.Nullable;

/** The collector's HTTP endpoint. Any manager serves it for any application. */
public final class TimelineWrites implements Consumer<RoutesConfig> {
  public static final int MAX_BYTES = 8 << 20;
  private static final String PATH = "/ws/v2/timeline/entities";
  private static final String TOKEN_HEADER = WebUsers.HADOOP_TOKEN_HEADER;

  /**
   * The bodies in memory at once. Further writers wait, which is how a slow database pushes back.
   */
  private static final int MAX_BYTES_IN_FLIGHT = 2 * MAX_BYTES;

  private static final long MAX_WAIT_S = 30;

  /** A write that waits costs only its connection. */
  private static final int MAX_WRITES_WAITING = 10_000;

  private final Auth auth;
  private final Tokens tokens;
  private final Actors actors;
  private final Apps apps;
  private final Access access;
  private final BatchWriter writer;
  private final Executor threads;
  private final Semaphore places = new Semaphore(MAX_WRITES_WAITING);
  private final Semaphore room = new Semaphore(MAX_BYTES_IN_FLIGHT, true);

  TimelineWrites(
      Auth auth,
      Tokens tokens,
      Actors actors,
      Apps apps,
      Access access,
      BatchWriter writer,
      Executor threads) {
    this.threads = threads;
    this.auth = auth;
    this.tokens = tokens;
    this.actors = actors;
    this.apps = apps;
    this.access = access;
    this.writer = writer;
  }

  public static boolean handles(Context context) {
    return context.path().equals(PATH) && context.method().equals(HandlerType.PUT);
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.options("/ws/v2/timeline/*", NameCookie::handshake);
    routes.put(PATH, context -> context.future(() -> putLater(context)));
  }

  /** Off the server's threads, which waiting writers would otherwise take from every other call. */
  private CompletableFuture<Void> putLater(Context context) {
    if (!places.tryAcquire()) {
      return CompletableFuture.failedFuture(tooSlow());
    }
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(MAX_WAIT_S);
    return CompletableFuture.runAsync(
        () -> {
          try {
            put(context, deadline);
          } catch (YarnException | IOException e) {
            throw new CompletionException(e);
          } catch (InterruptedException e) {
            throw new ServiceUnavailableResponse("The manager is stopping.");
          } finally {
            places.release();
          }
        },
        threads);
  }

  private void put(Context context, long deadline)
      throws YarnException, IOException, InterruptedException {
    String header = context.header(TOKEN_HEADER);
    if (header == null) {
      requireSimple(context);
    }
    if (context.queryParam("appid") == null) {
      throw new BadRequestResponse("The parameter appid is missing.");
    }
    AppId app = WebServer.appId(context.queryParam("appid"));
    String user =
        auth.isSimple()
            ? authorizeName(context, header, app)
            : authorizeToken(requireNonNull(header), app);
    long declared = context.req().getContentLengthLong();
    if (declared > MAX_BYTES) {
      // A client that is still sending would see a broken connection, and never this answer.
      ByteStreams.exhaust(ByteStreams.limit(context.bodyInputStream(), 8L * MAX_BYTES));
      throw tooLarge();
    }
    int reserved = declared < 0 ? MAX_BYTES : (int) declared;
    long patience = deadline - System.nanoTime();
    if (patience < 0 || !room.tryAcquire(reserved, patience, TimeUnit.NANOSECONDS)) {
      throw tooSlow();
    }
    try {
      byte[] body = context.bodyInputStream().readNBytes(MAX_BYTES + 1);
      if (body.length > MAX_BYTES) {
        throw tooLarge();
      }
      String subAppUser =
          Boolean.parseBoolean(context.queryParam("subappwrite"))
              ? requireNonNullElse(context.queryParam("doAs"), user)
              : null;
      // An asynchronous write waits too: the client has already let its own caller go on.
      writer.write(EntityParser.parse(body, app.number(), subAppUser));
    } finally {
      room.release(reserved);
    }
    context.json(Map.of());
  }

  private String authorizeToken(String header, AppId app) throws YarnException, IOException {
    TimelineDelegationTokenIdentifier token;
    try {
      token = tokens.timeline().verify(TokenBytes.token(header.strip()));
    } catch (StandbyException e) {
      throw e;
    } catch (IOException | IllegalArgumentException e) {
      throw new UnauthorizedResponse(
          "That is not a timeline token of this cluster. A master gets its token from allocate.");
    }
    if (!token.getRenewer().toString().equals(app.toString())) {
      throw new ForbiddenResponse(
          "The token is for %s, and cannot write to %s.".formatted(token.getRenewer(), app));
    }
    actors.ask(
        app,
        new AuthorizeWrite(
            new CollectorToken(
                token.getOwner().toString(),
                token.getSequenceNumber(),
                token.getIssueDate(),
                token.getMaxDate())),
        Done.class);
    return token.getOwner().toString();
  }

  /** A client that holds a user's token sends that, and no name. */
  private String authorizeName(Context context, @Nullable String header, AppId app)
      throws YarnException, IOException {
    String user =
        header == null
            ? NameCookie.claimedName(context).orElse(null)
            : WebUsers.ownerOf(header, tokens, context);
    if (user == null) {
      throw new ForbiddenResponse("The write names no user. Add the parameter user.name.");
    }
    access.requireModify(user, apps.find(app));
    actors.ask(app, new AuthorizeWrite(null), Done.class);
    return user;
  }

  private void requireSimple(Context context) {
    if (!auth.isSimple()) {
      throw new UnauthorizedResponse(
          "A timeline write needs the application's token in the header %s. A master gets it from allocate."
              .formatted(TOKEN_HEADER));
    }
    HttpServers.requireTrustedNetwork(context, auth);
  }

  private static HttpResponseException tooSlow() {
    return new ServiceUnavailableResponse(
        "The database is too slow to take more timeline data. Try again.");
  }

  private static HttpResponseException tooLarge() {
    return new HttpResponseException(
        413,
        "One timeline write may have at most %d bytes. Send smaller batches.".formatted(MAX_BYTES));
  }
}
