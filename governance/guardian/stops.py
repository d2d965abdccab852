"""The vetoes and pauses that the watcher should send, as the database shows them."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q

from governance import provenance
from governance.alerts import Severity, raise_alert
from governance.chain.calls import Call
from governance.chain.network import Network
from governance.chain.pauses import is_paused
from governance.chain.rpc import Node
from governance.constitution.timelock import read_change
from governance.guardian.desk import PendingChange, pending_changes
from governance.guardian.veto import MAX_REASON, Seat
from governance.models import Cursor, Decision, Event, Settings
from governance.models.decisions import Outcome
from governance.models.provenance import Origin


@dataclass(frozen=True)
class Veto:
    """The veto of a change that breaches a floor, or rests on a forged decision."""

    pending: PendingChange

    @property
    def fingerprint(self) -> str:
        return self.pending.change.fingerprint

    @property
    def seat(self) -> Seat:
        return self.pending.seat

    @property
    def deadline(self) -> int:
        return self.pending.change.eta

    @property
    def call(self) -> Call:
        reason = f"Automatic veto. {self.pending.suggested_reason}"[:MAX_REASON]
        return self.seat.veto(self.pending.change.number, reason)

    def is_still_needed(self, node: Node) -> bool:
        """A veto names only a number, which a reorg may have given to a harmless change."""
        change = self.pending.change
        live = read_change(node, change.contracts, change.number)
        return not live or (live.call == change.call and live.is_pending(self.pending.now))

    def report_failure(self, cause: str) -> None:
        change = self.pending.change
        title = f"The watcher could not veto change {change.number}"
        body = f"{cause}\nVeto it yourself: {self.pending.review.title}."
        raise_alert(f"watcher:{self.fingerprint}", Severity.CRITICAL, title, body, change.permanent_url)


@dataclass(frozen=True)
class ProtectivePause:
    """The pause of a board, so that nothing settles on a forged decision."""

    forgery: Decision
    seat: Seat

    @property
    def fingerprint(self) -> str:
        return f"pause:{self.forgery.event.transaction_hash}"

    @property
    def deadline(self) -> int:
        return self.forgery.recorded_at + self.forgery.contracts.features.settlement_delay

    @property
    def call(self) -> Call:
        reason = f"Automatic pause. Our brain did not make decision {self.forgery.number}."
        return self.seat.set_paused(True, reason)

    def is_still_needed(self, node: Node) -> bool:
        contracts = self.forgery.contracts
        calls = [contracts.board.call("paused"), contracts.log.call("isVoid", self.forgery.number)]
        return not any(node.read_all(calls))

    def report_failure(self, cause: str) -> None:
        body = f"{cause}\nPause it yourself: our brain did not make decision {self.forgery.number}."
        title = "The watcher could not pause the board"
        raise_alert(f"watcher:{self.fingerprint}", Severity.CRITICAL, title, body, "/guardian/")


Stop = Veto | ProtectivePause


def stops_due(network: Network, cursor: Cursor) -> list[Stop]:
    """Pauses first, since a forgery can settle sooner than a change can run. Then vetoes, by urgency."""
    changes = [
        each
        for each in pending_changes(cursor.now)
        if each.review.breaches or (each.is_forged and not each.change.is_void)
    ]
    changes.sort(key=lambda each: (bool(each.status.shut_by), each.change.eta))
    # A mirror that is partway through old blocks may not know yet that a forgery was dealt with.
    pauses = _pauses(network, cursor.now) if network.operated and not cursor.is_behind else ()
    return [*pauses, *map(Veto, changes)]


def _pauses(network: Network, now: int) -> Iterator[ProtectivePause]:
    """Lifting a pause is the guardian's word on the forgeries so far, so only a later act brings another."""
    forged = provenance.unresolved(Origin.FORGED).values("decision_id")
    if not forged.exists():
        return
    # A forged adoption moves nothing but through its change, which is vetoed.
    harmful = Decision.objects.filter(id__in=forged).exclude(outcome__in=(Outcome.ADOPTED, Outcome.ALLOWED))
    for contracts in network.sets:
        number = network.number_of(contracts)
        settings = Settings.of(number)
        if not contracts.features.pause_stops_clocks or is_paused(settings, now):
            continue
        toggles = Event.objects.filter(about=f"settings:{number}", name="PausedSet").order_by("-id")
        lifted = next((each.id for each in toggles if not each.args["paused"]), 0)
        since = harmful.in_set(number).filter(Q(first_event__gt=lifted) | Q(applied_event__gt=lifted))
        if forgery := since.order_by("id").first():
            yield ProtectivePause(forgery, Seat.from_settings(contracts, settings))
