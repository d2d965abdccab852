"""The watcher: a key that vetoes, by itself, every change that breaches a floor.

A breach is proved by the call alone, so the watcher needs no history. It never acts on a flag.
"""

import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from decisions.backoff import backoff
from governance.alerts import Severity, quoted, raise_alert
from governance.chain.calls import Sendable
from governance.chain.network import Network
from governance.chain.pacing import Priority, priority
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError
from governance.chain.sending import Signed, Transactor
from governance.chain.signing import KeystoreError, Signer
from governance.chain.units import checksum
from governance.constitution.timelock import read_change
from governance.guardian.desk import PendingChange, pending_changes
from governance.guardian.veto import MAX_REASON
from governance.models import Cursor, Snapshot, WatcherTransaction, Worker
from governance.models.guardian import current_settings

REPRICE_AFTER = timedelta(seconds=30)
_FILLER_GAS = 100_000


class _Wanted(NamedTuple):
    """The transaction that should have the key's next nonce."""

    fingerprint: str
    call: Sendable
    gas: int


class Watcher:
    """Vetoes each pending change that breaches a floor. Call `step` in a loop.

    It has one transaction in flight, and asks the node nothing while there is no breach.
    """

    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        self._signer: Signer | None = None
        self._key_is_unusable = False
        # The vetoes that the contract refused under a seat: how often, and when each is tried again.
        self._refused: dict[tuple[str, str, str], tuple[int, float]] = {}

    @priority(Priority.URGENT)
    def step(self) -> None:
        signer = self._key()
        if signer is None or not self._is_ours_alone(signer):
            return
        breaching = [
            each
            for each in pending_changes(Cursor.load().now)
            if each.review.breaches and self._refused.get(_veto_key(each), (0, 0))[1] <= time.monotonic()
        ]
        if not breaching and not WatcherTransaction.objects.filter(sender=signer.address).exists():
            return
        breaching.sort(key=lambda each: (bool(each.status.shut_by), each.change.eta))
        try:
            self._send(signer, breaching)
        except NodeError as error:
            for each in breaching[:1]:
                _report_failure(each, f"{quoted(str(error))} It keeps trying.")
            raise

    def _send(self, signer: Signer, breaching: list[PendingChange]) -> None:
        transactor = Transactor(self.node, signer, self.network.chain_id)
        # The nonce is read first: a veto that is mined after this reuses it, and so cannot be sent twice.
        nonce, _, price = self.node.account(signer.address)
        ours = WatcherTransaction.objects.filter(sender=signer.address)
        ours.filter(nonce__lt=nonce).delete()
        veto, stored = self._next_veto(signer, breaching), ours.filter(nonce=nonce).first()
        if veto is None and stored is None:
            return
        wanted = veto or _Wanted("", transactor.filler, _FILLER_GAS)
        if stored is None:
            signed = transactor.sign(wanted.call, nonce=nonce, gas=wanted.gas, gas_price=price)
            stored, _ = ours.get_or_create(sender=signer.address, nonce=nonce, defaults=_row(wanted, signed))
        elif stored.fingerprint != wanted.fingerprint or _is_underpriced(stored, price):
            signed = transactor.replace(stored, wanted.call, gas=wanted.gas, gas_price=price)
            # If another process has replaced it meanwhile, its bytes are the ones that are sent.
            ours.filter(id=stored.id, signed_at=stored.signed_at).update(**_row(wanted, signed))
            stored.refresh_from_db()
        if error := transactor.broadcast([bytes(stored.raw)])[0]:
            raise error

    def _next_veto(self, signer: Signer, breaching: list[PendingChange]) -> _Wanted | None:
        for each in breaching:
            change = each.change
            # A veto names only a number, which a reorg may have given to a harmless change.
            live = read_change(self.node, change.contracts, change.number)
            if live and (live.call != change.call or not live.is_pending(each.now)):
                continue
            call = each.seat.veto(change.number, f"Automatic veto. {each.suggested_reason}"[:MAX_REASON])
            trial = self.node.dry_run([call], signer.address, each.now)[0]
            if not isinstance(trial, Revert):
                return _Wanted(change.fingerprint, call, trial)
            if trial.name not in ("Closed", "UnknownChange"):
                _report_failure(each, f"Its key is {checksum(signer.address)}. {quoted(trial.sentence)}")
                retries = self._refused.get(_veto_key(each), (0, 0))[0]
                wait = backoff(retries, first=2, longest=600, time_left=change.eta - each.now)
                self._refused[_veto_key(each)] = retries + 1, time.monotonic() + wait
        return None

    def _key(self) -> Signer | None:
        """Opened at the first step, so that a wrong password is heard of before a veto is needed."""
        if self._signer is None and not self._key_is_unusable:
            try:
                self._signer = Signer.from_keystore(
                    settings.WATCHER_KEYSTORE, settings.WATCHER_KEYSTORE_PASSWORD
                )
            except KeystoreError as error:
                _report_off("unopened", str(error))
                self._key_is_unusable = True
        return self._signer

    def _is_ours_alone(self, signer: Signer) -> bool:
        """False if the key is the brain's or a house model's. Those have a sender already, in Celery."""
        if not self.network.operated:
            return True
        active = len(self.network.sets)
        if snapshot := Snapshot.objects.filter(pk=active).first():
            is_house = signer.address in snapshot.house_accounts
        else:
            is_house = Worker.objects.filter(house=True, account=signer.address).exists()
        if is_house or signer.address == current_settings(active).get("brain"):
            _report_off(
                "shared", "WATCHER_KEYSTORE holds the brain's or a house model's key. Give it its own."
            )
            return False
        return True


def _veto_key(pending: PendingChange) -> tuple[str, str, str]:
    """What a refusal is remembered by. With a new guardian or watcher, a veto is tried again at once."""
    return pending.change.fingerprint, pending.seat.guardian, pending.seat.watcher


def _row(wanted: _Wanted, signed: Signed) -> Mapping[str, Any]:
    return {
        "fingerprint": wanted.fingerprint,
        "raw": signed.raw,
        "gas_price": signed.gas_price,
        "signed_at": timezone.now(),
    }


def _is_underpriced(stored: WatcherTransaction, price: int) -> bool:
    return stored.gas_price < price and timezone.now() - stored.signed_at > REPRICE_AFTER


def _report_failure(pending: PendingChange, cause: str) -> None:
    change = pending.change
    title = f"The watcher could not veto change {change.number}"
    body = f"{cause}\nVeto it yourself: {pending.review.title}."
    raise_alert(f"watcher:{change.fingerprint}", Severity.CRITICAL, title, body, change.permanent_url)


def _report_off(cause: str, why: str) -> None:
    raise_alert(f"watcher-{cause}:{timezone.now():%F}", Severity.CRITICAL, "The automatic veto is off", why)
