package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Seat;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whether a seat's gang could start now. Placing and explaining both start from it.
 *
 * @param places one for each container, as far as they go
 * @param stop the verdict on the first container that has no place; null if all have one
 */
public record GangFit(List<Place> places, @Nullable Verdict stop) {
  record Place(RequestKey key, Choice choice, NodeSlot node) {}

  /** It changes nothing. */
  public static GangFit of(Ledger ledger, Seat seat, long now) {
    List<Place> places = new ArrayList<>();
    List<RequestKey> keys = seat.gangKeys();
    GangHold hold = seat.partition.hold;
    boolean own = hold != null && hold.seat().equals(seat);
    int turn = seat.partition.nodes.turn;
    try (Trial trial = new Trial(ledger)) {
      if (hold != null && (own || Gangs.mayUse(hold, seat, keys.get(0), now))) {
        trial.lift(hold);
      }
      for (RequestKey key : keys) {
        Request request = requireNonNull(seat.tenant.requests.get(key)).copy();
        trial.replace(seat.tenant, key, request);
        while (request.demand() > 0) {
          Verdict verdict = Verdict.judge(ledger, seat, key, own, now);
          NodeSlot node = verdict.node();
          if (node == null || places.size() == Terms.MAX_GANG) {
            return new GangFit(places, verdict);
          }
          Choice choice = requireNonNull(verdict.choice());
          places.add(new Place(key, choice, node));
          trial.grant(seat.tenant, request, Round.grantOf(seat, key, choice, node), now);
          NodeChoice.taken(seat, choice, node, request.demand());
          seat.amidGang = true;
        }
      }
      return new GangFit(places, null);
    } finally {
      seat.amidGang = false;
      seat.partition.nodes.turn = turn;
    }
  }
}
