package dev.bobbin.wire;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.AuthorizationException;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.util.Records;
import org.jspecify.annotations.Nullable;

/** Starts Hadoop RPC servers that turn strangers away with a message that says what to do. */
public final class RpcServers {
  /** The largest request that a server reads. */
  public static final int MAX_REQUEST_BYTES = 32 << 20;

  /** How long a manager holds a call through a failover, before it sends the caller to another. */
  public static final int HOLD_MS = 8000;

  /** When a caller gives up on a manager that is paused or cut off. */
  public static final int CLIENT_TIMEOUT_MS = HOLD_MS + 2000;

  /** Sees each call before its handler does, on the same thread, and throws to refuse it. */
  public interface Gate {
    void admit(Method method, Object[] arguments) throws Exception;

    /** Lets in whoever has a token of the port's kind. */
    static Gate needingToken(String refusal) {
      return (method, arguments) -> {
        if (callerToken(TokenIdentifier.class).isEmpty()) {
          throw new AccessControlException(refusal);
        }
      };
    }
  }

  /** Hears of each call as it ends. */
  public interface Observer {
    void served(Method method, @Nullable Throwable failure, long nanos);
  }

  private RpcServers() {}

  /** Serves a YARN protocol. */
  public static Server start(
      Settings settings,
      Endpoint endpoint,
      RpcMethods<?> methods,
      SecretManager<? extends TokenIdentifier> secrets,
      Gate gate,
      int handlerThreads) {
    return start(
        settings, endpoint, methods, secrets, gate, handlerThreads, (method, failure, nanos) -> {});
  }

  public static Server start(
      Settings settings,
      Endpoint endpoint,
      RpcMethods<?> methods,
      SecretManager<? extends TokenIdentifier> secrets,
      Gate gate,
      int handlerThreads,
      Observer observer) {
    Configuration conf = settings.hadoop();
    RpcSecurity.configure(conf, settings, endpoint);
    RpcConnections.configure(conf);
    conf.setBoolean("hadoop.security.authorization", false);
    conf.setInt("ipc.maximum.data.length", MAX_REQUEST_BYTES);
    InetSocketAddress address = endpoint.bindAddress(settings);
    Server server;
    try {
      server =
          YarnRPC.create(conf)
              .getServer(
                  methods.protocol(),
                  observed(methods, gate, observer),
                  address,
                  conf,
                  secrets,
                  handlerThreads);
    } catch (YarnRuntimeException e) {
      throw cannotListen(endpoint, address, e);
    }
    server.addTerseExceptions(
        AccessControlException.class,
        AuthorizationException.class,
        StandbyException.class,
        SecretManager.InvalidToken.class);
    RpcConnections.install(server, endpoint, new Auth(settings));
    server.start();
    return server;
  }

  /** The token with which the current call was authenticated, if it is of this type. */
  public static <T extends TokenIdentifier> Optional<T> callerToken(Class<T> type) {
    UserGroupInformation caller = requireNonNull(Server.getRemoteUser());
    return caller.getTokenIdentifiers().stream()
        .filter(type::isInstance)
        .map(type::cast)
        .findFirst();
  }

  static SetupException cannotListen(
      Endpoint endpoint, InetSocketAddress address, Exception cause) {
    String reason = Causes.describe(cause).replaceAll(".*BindException: |;.*", "");
    return new SetupException(
        "Cannot listen on %s:%d: %s. Stop what holds the port, or set %s."
            .formatted(address.getHostString(), address.getPort(), reason, endpoint.key()),
        cause);
  }

  /** The refusal of a call, as an exception that its method declares. */
  public static Exception unsupported(Class<?> protocol, Method method) {
    String message =
        "Bobbin does not support %s.%s.".formatted(protocol.getSimpleName(), method.getName());
    return List.of(method.getExceptionTypes()).contains(YarnException.class)
        ? new YarnException(message)
        : new IOException(message);
  }

  private static Object observed(RpcMethods<?> methods, Gate gate, Observer observer) {
    DeferredReplies deferred = new DeferredReplies();
    return methods.serving(
        (proxy, method, arguments) -> {
          long start = System.nanoTime();
          Consumer<@Nullable Throwable> ended =
              failure -> observer.served(method, failure, System.nanoTime() - start);
          Object result;
          try {
            result = methods.answer(gate, method, arguments);
          } catch (Exception e) {
            ended.accept(e);
            // A server that stops interrupts its handlers, in which anything may then fail.
            throw e instanceof RuntimeException && Thread.currentThread().isInterrupted()
                ? stopping()
                : e;
          }
          if (result instanceof CompletionStage<?> later) {
            // Hadoop's adapter needs a record, which it then drops.
            Object blank = Records.newRecord(method.getReturnType());
            deferred.send(later, ended);
            return blank;
          }
          ended.accept(null);
          return result;
        });
  }

  /** Stock clients try again after this, where any other failure would end a master. */
  static StandbyException stopping() {
    return new StandbyException("The server is stopping.");
  }

  /** Hadoop sends the stack trace to the client as part of the message, where it is only noise. */
  static Throwable withoutTrace(Throwable refusal) {
    refusal.setStackTrace(new StackTraceElement[0]);
    return refusal;
  }
}
