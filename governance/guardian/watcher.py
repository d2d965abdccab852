"""The watcher: a key that vetoes every change that breaches a floor or is forged, and pauses for a forgery.

It acts only on proof, and never on a flag. A breach is proved by the call alone, so that needs no history.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db import DatabaseError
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
from governance.guardian.stops import Stop, stops_due
from governance.models import Cursor, WatcherTransaction, Worker
from governance.models.guardian import current_settings, current_snapshots

REPRICE_AFTER = timedelta(seconds=30)
_FILLER_GAS = 100_000


class _Wanted(NamedTuple):
    """The transaction that should have the key's next nonce."""

    fingerprint: str
    call: Sendable
    gas: int


class Watcher:
    """Sends the vetoes and pauses that are called for. Call `step` in a loop.

    It has one transaction in flight, and asks the node nothing while there is nothing to stop.
    """

    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        self._signer: Signer | None = None
        self.is_off = self._key_is_unusable = False
        # The calls that the contract refused under a seat: how often, and when each is tried again.
        self._refused: dict[tuple[str, str, str], tuple[int, float]] = {}
        self._unstored: WatcherTransaction | None = None

    @priority(Priority.URGENT)
    def step(self) -> None:
        signer = self._key()
        self.is_off = signer is None or not self._is_ours_alone(signer)
        if signer is None or self.is_off:
            return
        cursor = Cursor.load()
        due = [
            each
            for each in stops_due(self.network, cursor)
            if self._refused.get(_refusal_key(each), (0, 0))[1] <= time.monotonic()
        ]
        if not (due or self._unstored or WatcherTransaction.objects.filter(sender=signer.address).exists()):
            return
        try:
            self._send(signer, due, cursor.now)
        except NodeError as error:
            for each in due[:1]:
                each.report_failure(f"{quoted(str(error))} It keeps trying.")
            raise

    def _send(self, signer: Signer, due: list[Stop], now: int) -> None:
        transactor = Transactor(self.node, signer, self.network.chain_id)
        # The nonce is read first: a veto that is mined after this reuses it, and so cannot be sent twice.
        nonce, _, price = self.node.account(signer.address)
        stop, last = self._next(signer, due, now), self._in_flight(signer.address, nonce)
        if stop is None and last is None:
            return
        wanted = stop or _Wanted("", transactor.filler, _FILLER_GAS)
        if last is None:
            signed = transactor.sign(wanted.call, nonce=nonce, gas=wanted.gas, gas_price=price)
            last = self._keep(signer.address, nonce, _row(wanted, signed), None)
        elif last.fingerprint != wanted.fingerprint or _is_underpriced(last, price):
            signed = transactor.replace(last, wanted.call, gas=wanted.gas, gas_price=price)
            last = self._keep(signer.address, nonce, _row(wanted, signed), last)
        if error := transactor.broadcast([bytes(last.raw)])[0]:
            raise error

    def _in_flight(self, sender: str, nonce: int) -> WatcherTransaction | None:
        """The transaction that was last signed at this nonce. Those at earlier ones are forgotten."""
        ours = WatcherTransaction.objects.filter(sender=sender)
        with suppress(DatabaseError):
            ours.filter(nonce__lt=nonce).delete()
        if self._unstored and self._unstored.nonce != nonce:
            self._unstored = None
        return self._unstored or ours.filter(nonce=nonce).first()

    def _keep(
        self, sender: str, nonce: int, fields: Mapping[str, Any], replaced: WatcherTransaction | None
    ) -> WatcherTransaction:
        """Store a transaction, and return the one to send: another process's, if that got there first."""
        ours = WatcherTransaction.objects.filter(sender=sender, nonce=nonce)
        try:
            if replaced:
                ours.filter(signed_at__lte=replaced.signed_at).update(**fields)
            stored, _ = ours.get_or_create(sender=sender, nonce=nonce, defaults=fields)
        except DatabaseError:
            # A veto must not need the disk. Its nonce still keeps it from being mined twice.
            self._unstored = WatcherTransaction(sender=sender, nonce=nonce, **fields)
            return self._unstored
        self._unstored = None
        return stored

    def _next(self, signer: Signer, due: list[Stop], now: int) -> _Wanted | None:
        for each in due:
            if not each.is_still_needed(self.node):
                continue
            trial = self.node.dry_run([each.call], signer.address, now)[0]
            if not isinstance(trial, Revert):
                return _Wanted(each.fingerprint, each.call, trial)
            if trial.name not in ("Closed", "UnknownChange"):
                each.report_failure(f"Its key is {checksum(signer.address)}. {quoted(trial.sentence)}")
                retries = self._refused.get(_refusal_key(each), (0, 0))[0]
                wait = backoff(retries, first=2, longest=600, time_left=each.deadline - now)
                self._refused[_refusal_key(each)] = retries + 1, time.monotonic() + wait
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
        if snapshot := current_snapshots().get(active):
            is_house = signer.address in snapshot.house_accounts
        else:
            is_house = Worker.objects.filter(house=True, account=signer.address).exists()
        if is_house or signer.address == current_settings(active).get("brain"):
            _report_off(
                "shared", "WATCHER_KEYSTORE holds the brain's or a house model's key. Give it its own."
            )
            return False
        return True


def _refusal_key(stop: Stop) -> tuple[str, str, str]:
    """What a refusal is remembered by. With a new guardian or watcher, a call is tried again at once."""
    return stop.fingerprint, stop.seat.guardian, stop.seat.watcher


def _row(wanted: _Wanted, signed: Signed) -> Mapping[str, Any]:
    return {
        "fingerprint": wanted.fingerprint,
        "raw": signed.raw,
        "gas_price": signed.gas_price,
        "signed_at": timezone.now(),
    }


def _is_underpriced(stored: WatcherTransaction, price: int) -> bool:
    return stored.gas_price < price and timezone.now() - stored.signed_at > REPRICE_AFTER


def _report_off(cause: str, why: str) -> None:
    raise_alert(f"watcher-{cause}:{timezone.now():%F}", Severity.CRITICAL, "The automatic veto is off", why)
