"""The watcher's automatic veto of a change that breaches a floor. It reads the node, and signs."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from governance.alerts import Severity, quoted, raise_alert
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError, Sendable
from governance.chain.signing import KeystoreError, RawCall, Signed, Signer, outbid
from governance.chain.units import checksum
from governance.constitution.timelock import read_change
from governance.guardian.desk import PendingChange, pending_changes
from governance.guardian.veto import MAX_REASON
from governance.models import Cursor, Settings, WatcherTransaction, Worker

REPRICE_AFTER = timedelta(seconds=30)
_FILLER_GAS = 100_000


class Watcher:
    """Call `step` in a loop. It has one transaction in flight at a time."""

    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        self._signer: Signer | None = None
        self._key_is_unusable = False

    def step(self) -> None:
        signer = self._key()
        if signer is None or not self._is_ours_alone(signer):
            return
        breaching = [entry for entry in pending_changes(Cursor.load().now) if entry.review.breaches]
        sent = WatcherTransaction.objects.filter(sender=signer.address)
        if not breaching and not sent.exists():
            return
        try:
            self._send(signer, sorted(breaching, key=lambda entry: (bool(entry.shut_by), entry.change.eta)))
        except NodeError as error:
            for entry in breaching[:1]:
                self._give_notice(entry, f"{quoted(str(error))} It keeps trying.")
            raise

    def _send(self, signer: Signer, breaching: list[PendingChange]) -> None:
        # The nonce is read first: a veto that is mined after this reuses it, and so cannot be sent twice.
        nonce, _, price = self.node.account(signer.address)
        ours = WatcherTransaction.objects.filter(sender=signer.address)
        ours.filter(nonce__lt=nonce).delete()
        entry, call, gas = self._next_veto(signer, breaching) or (None, RawCall(signer.address), _FILLER_GAS)
        mark, waiting = entry.mark if entry else "", ours.filter(nonce=nonce).first()
        if waiting is None and entry is None:
            return
        if waiting is None:
            fields = self._signed(signer, call, nonce, gas, price) | {"mark": mark}
            waiting, _ = ours.get_or_create(sender=signer.address, nonce=nonce, defaults=fields)
        elif waiting.mark != mark or self._is_underpriced(waiting, price):
            fields = self._signed(signer, call, nonce, gas, max(price, outbid(waiting.gas_price)))
            ours.filter(id=waiting.id, signed_at=waiting.signed_at).update(mark=mark, **fields)
            waiting.refresh_from_db()
        self._broadcast(waiting)

    def _broadcast(self, waiting: WatcherTransaction) -> None:
        raw = bytes(waiting.raw)
        try:
            self.node.send_raw(raw)
        except NodeError:
            # Nodes refuse a transaction that they already hold, each in its own words.
            held = self.node.request("eth_getTransactionByHash", Signed(raw).hash)
            if not held and self.node.nonce(waiting.sender) <= waiting.nonce:
                raise

    @staticmethod
    def _is_underpriced(waiting: WatcherTransaction, price: int) -> bool:
        return waiting.gas_price < price and timezone.now() - waiting.signed_at > REPRICE_AFTER

    def _signed(self, signer: Signer, call: Sendable, nonce: int, gas: int, price: int) -> dict[str, object]:
        signed = signer.sign(call, chain_id=self.network.chain_id, nonce=nonce, gas=gas, gas_price=price)
        return {"raw": signed.raw, "gas_price": price, "signed_at": timezone.now()}

    def _next_veto(
        self, signer: Signer, breaching: list[PendingChange]
    ) -> tuple[PendingChange, Sendable, int] | None:
        for entry in breaching:
            change = entry.change
            # A veto names only a number, which a reorg may have given to a harmless change.
            live = read_change(self.node, change.contracts, change.number)
            if live and (live.call != entry.review.call or not live.is_pending(entry.now)):
                continue
            call = entry.seat.veto(change.number, f"Automatic veto. {entry.suggested_reason}"[:MAX_REASON])
            trial = self.node.dry_run([call], signer.address, entry.now)[0]
            if not isinstance(trial, Revert):
                return entry, call, trial
            if trial.name not in ("Closed", "UnknownChange"):
                self._give_notice(entry, f"Its key is {checksum(signer.address)}. {quoted(trial.sentence)}")
        return None

    def _give_notice(self, entry: PendingChange, cause: str) -> None:
        title = f"The watcher could not veto change {entry.change.number}"
        body = f"{cause}\nVeto it yourself: {entry.review.title}."
        raise_alert(f"watcher:{entry.mark}", Severity.CRITICAL, title, body, entry.change.permanent_url)

    def _key(self) -> Signer | None:
        """Opened at the first step, so that a wrong password is heard of before a veto is needed."""
        if self._signer is None and not self._key_is_unusable:
            try:
                self._signer = Signer.from_keystore(
                    settings.WATCHER_KEYSTORE, settings.WATCHER_KEYSTORE_PASSWORD
                )
            except KeystoreError as error:
                _stand_down("unopened", str(error))
                self._key_is_unusable = True
        return self._signer

    def _is_ours_alone(self, signer: Signer) -> bool:
        """Celery's workers send from the brain's key and the house models', and a key has one sender."""
        is_house = Worker.objects.filter(house=True, account=signer.address).exists
        if self.network.operated and (signer.address == Settings.of().get("brain") or is_house()):
            _stand_down(
                "shared", "WATCHER_KEYSTORE holds the brain's or a house model's key. Give it its own."
            )
            return False
        return True


def _stand_down(cause: str, why: str) -> None:
    raise_alert(f"watcher-{cause}:{timezone.now():%F}", Severity.CRITICAL, "The automatic veto is off", why)
