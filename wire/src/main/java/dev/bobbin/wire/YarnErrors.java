package dev.bobbin.wire;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.javalin.http.Context;
import org.apache.hadoop.ipc.StandbyException;

/** Failures in the form of YARN's REST APIs. */
public final class YarnErrors {
  private YarnErrors() {}

  public static void send(Context context, int status, Exception e) {
    String type =
        switch (status) {
          case 403 -> "org.apache.hadoop.yarn.webapp.ForbiddenException";
          case 404 -> "org.apache.hadoop.yarn.webapp.NotFoundException";
          case 503 -> StandbyException.class.getName();
          default -> "org.apache.hadoop.yarn.webapp.BadRequestException";
        };
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.putObject("RemoteException")
        .put("exception", type.substring(type.lastIndexOf('.') + 1))
        .put("message", e.getMessage())
        .put("javaClassName", type);
    context.status(status).json(body);
  }
}
