package dev.bobbin.wire;

import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.ProtobufRpcEngineCallback2;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.jspecify.annotations.Nullable;

/** Lets a port's handlers take the next call while an earlier one waits for its answer. */
final class DeferredReplies {
  /** Past this, the handlers wait, then Hadoop's queue fills, and then the callers wait. */
  private static final int MAX_WAITING = 512;

  private final Semaphore places = new Semaphore(MAX_WAITING);

  /** Call last on the handler's thread. {@code ended} hears of the failure, or of null. */
  void send(CompletionStage<?> response, Consumer<@Nullable Throwable> ended)
      throws StandbyException {
    try {
      places.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw RpcServers.stopping();
    }

    ProtobufRpcEngineCallback2 caller = ProtobufRpcEngine2.Server.registerForDeferredResponse2();
    var unused =
        response.whenComplete(
            (message, thrown) -> {
              places.release();
              Throwable failure =
                  thrown instanceof CompletionException ? thrown.getCause() : thrown;
              if (failure == null) {
                caller.setResponse((Message) message);
              } else {
                caller.error(
                    failure instanceof RuntimeException
                        ? failure
                        : RpcServers.withoutTrace(failure));
              }
              ended.accept(failure);
            });
  }
}
