from argparse import ArgumentParser
from typing import Any

from governance import provenance
from governance.chain.network import current_network
from governance.chain.units import moment
from governance.models import Cursor, Decision
from governance.models.provenance import Origin
from portal.management.base import BadInput, PortalCommand


class Command(PortalCommand):
    help = "List the decisions that this portal did not send, or give your word that they are honest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--through", type=int, metavar="DECISION", help="vouch for this one, and those listed before it"
        )
        parser.add_argument("--board", metavar="ADDRESS", help="its contract set (default: the active one)")
        self.add_json_option(parser)

    def handle(self, *args: Any, through: int | None, board: str | None, **options: Any) -> None:
        if not Cursor.load().has_history:
            raise BadInput("The mirror does not have the chain's history yet. Run `up`, and let it catch up.")
        unknown = list(provenance.unresolved())
        decisions = Decision.objects.in_bulk([each.decision_id for each in unknown])
        vouched = []
        if through is not None:
            board = board.strip().lower() if board else current_network().active.board.address
            in_set = [
                each for each in unknown if decisions[each.decision_id].contracts.board.address == board
            ]
            numbers = [decisions[each.decision_id].number for each in in_set]
            if through not in numbers:
                raise BadInput(
                    f"Decision {through} of that set is not waiting. `vouch` lists those that are."
                )
            provenance.vouch(vouched := in_set[: numbers.index(through) + 1])
            done = {each.id for each in vouched}
            unknown = [each for each in unknown if each.id not in done]
        waiting, lines = [], [f"Vouched for {len(vouched):,}."] if vouched else []
        for each in unknown:
            decision = decisions[each.decision_id]
            address = decision.contracts.board.address
            waiting.append(
                {
                    "decision": decision.number,
                    "board": address,
                    "stage": decision.stage,
                    "recordedAt": decision.recorded_at,
                    "origin": each.origin,
                }
            )
            where = "" if decision.in_active_set else f" (--board {address})"
            when, origin = moment(decision.recorded_at), Origin(each.origin).label
            lines.append(f"{decision}{where}, {decision.stage}, {when}: {origin}.")
        last = (
            "To vouch for those up to one of them, add --through." if waiting else "No decision is waiting."
        )
        self.report({"vouched": len(vouched), "waiting": waiting}, *lines, last)
