from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from governance.chain.calls import Call
from governance.chain.network import Contracts, NetworkError, current_network
from governance.chain.pacing import COMMAND_PATIENCE, Priority, priority
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError, node_for
from governance.chain.sending import Transactor
from governance.chain.units import UnitError, checksum, parse_address
from governance.constitution import timelock
from governance.constitution.decoding import DecodedCall
from governance.constitution.floors import Floors
from governance.constitution.review import read_overwritten, review
from governance.constitution.timelock import VetoScope
from governance.guardian import veto
from governance.guardian.veto import Seat, parse_reason, safe_file
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.management.keys import add_keystore_options, open_keystore


class Command(PortalCommand):
    help = "Veto a queued change. It needs only a node: no database, and no portal."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="the change's number")
        parser.add_argument("--reason", required=True, metavar="TEXT", help="goes on chain, for all to read")
        parser.add_argument(
            "--scope",
            choices=VetoScope.values,
            help="stop the change alone, or shut its function too (default: alone only for a worker's)",
        )
        add_keystore_options(parser, required=False)
        parser.add_argument(
            "--safe-file", type=Path, metavar="FILE", help="sign nothing, and write this for a Safe"
        )
        parser.add_argument("--executor", metavar="ADDRESS", help="names the set (default: the active one)")
        parser.add_argument("--rpc", metavar="URL", help="the node (default: RPC_URL, or the network's own)")
        parser.add_argument(
            "--chain-id", type=int, metavar="N", help="with --executor, stands in for --network"
        )
        parser.add_argument(
            "--call", metavar="HASH", help="refuse unless the change's subject starts with this"
        )
        self.add_json_option(parser)

    @priority(Priority.URGENT, COMMAND_PATIENCE)
    def handle(self, *args: Any, **options: Any) -> None:
        if bool(options["keystore"]) == bool(options["safe_file"]):
            raise BadInput("Give either --keystore, to sign, or --safe-file, for a Safe to sign.")
        self.options, self.number = options, options["id"]
        try:
            reason = parse_reason(options["reason"])
            self.node, self.contracts = self._locate()
            outcome = self._veto(reason)
        except (UnitError, NetworkError) as error:
            raise BadInput(str(error)) from None
        except Revert as revert:
            raise NegativeResult(f"Change {self.number} is NOT vetoed. {revert.sentence}") from None
        except NodeError as error:
            raise NegativeResult(
                f"The veto is NOT confirmed. {error} It is safe to run this again."
            ) from None
        if options["json"]:
            self.say_json({"change": self.number, **outcome})

    def tell(self, line: str) -> None:
        """With --json the words go to standard error, since they must still be read before signing."""
        (self.stderr.write if self.wants_json else self.say)(line)

    def _locate(self) -> tuple[Node, Contracts]:
        url, chain_id = self.options["rpc"], self.options["chain_id"]
        executor = self.options["executor"] and parse_address(self.options["executor"])
        if chain_id is None and not (url and executor):
            network = current_network()
            node = Node(url) if url else node_for(network)
            node.require_chain(network.chain_id)
            contracts = network.set_of(executor) if executor else network.active
            if contracts is None or (executor and contracts.executor.address != executor):
                raise BadInput(f"The network {network.name} has no executor at {checksum(executor)}.")
            return node, contracts
        if not executor or not (url or settings.RPC_URL):
            raise BadInput("--chain-id needs --executor, and either --rpc or RPC_URL.")
        node = Node(url or settings.RPC_URL)
        served = node.chain_id()
        node.require_chain(served if chain_id is None else chain_id)
        if not node.has_code(executor):
            raise BadInput(f"There is no contract at {checksum(executor)} on chain {served}.")
        return node, veto.set_behind(node, served, executor)

    def _veto(self, reason: str) -> dict[str, Any]:
        count = self.node.read(self.contracts.executor.call("changeCount"))
        if not 1 <= self.number <= count:
            raise BadInput(f"There is no change {self.number}. This set has {count:,}.")
        change = self._checked_change()
        if change and change.vetoed:
            self.tell(f"Change {self.number} was already vetoed. Nothing was sent.")
            return {"vetoed": True, "transaction": None}
        scope = self._scope(change)
        self._describe(change, count, scope)
        seat = Seat.read(self.node, self.contracts)
        call = seat.veto(self.number, reason, scope)
        if not seat.gate:
            self.tell("An address holds the guardian's seat, so the reason does not go on chain.")
        return self._write(seat, call, scope) if self.options["safe_file"] else self._sign(seat, call)

    def _checked_change(self) -> timelock.ChainChange | None:
        change, expected = timelock.read_change(self.node, self.contracts, self.number), self.options["call"]
        if change is None:
            return None
        subject = self.contracts.change_subject(change.call.target, change.call.data)
        if expected and not subject[2:].startswith(expected.strip().lower().removeprefix("0x")):
            raise NegativeResult(
                f"Change {self.number} is not the call that --call names, so nothing was sent. "
                "A reorg may have renumbered it."
            )
        if change.executed:
            raise NegativeResult(f"It is too late: change {self.number} has already run.")
        if not change.vetoed and not change.is_pending(self.node.now()):
            raise NegativeResult(f"Change {self.number} has expired, and needs no veto. Nothing was sent.")
        return change

    def _scope(self, change: timelock.ChainChange | None) -> VetoScope:
        if not (asked := self.options["scope"]):
            return timelock.default_scope(self.contracts, change.call) if change else VetoScope.FUNCTION
        if asked == VetoScope.CHANGE and not self.contracts.features.single_veto:
            raise BadInput(f"{timelock.NO_SINGLE_VETO} Nothing was sent.")
        return VetoScope(asked)

    def _describe(self, change: timelock.ChainChange | None, count: int, scope: VetoScope) -> None:
        if change is None:
            self.tell(f"This old set does not show what change {self.number} is, so it is not checked.")
            if self.contracts.features.shuts_functions:
                self.tell("A veto also shuts the whole function that it calls, until the admin clears it.")
            return
        self.tell(f"Change {self.number}: {self._title(change.call)}")
        self.tell(timelock.what_a_veto_shuts(self.contracts, change.call, scope))
        if scope == VetoScope.FUNCTION:
            for other in veto.also_stopped(self.node, self.contracts, change, count, self.node.now()):
                self.tell(f"It also stops change {other.number}: {self._title(other.call)}")
        if advice := timelock.the_other_veto(self.contracts, change.call, scope):
            self.tell(f"{advice} --scope chooses.")

    def _title(self, call: DecodedCall) -> str:
        """From the live values, as the desk has it. A veto goes ahead even if they cannot be read."""
        live = None
        with suppress(NodeError, Revert):
            live = read_overwritten(self.node, self.contracts, call)
        return review(call, live, Floors(on_chain=call.is_amendment)).title

    def _write(self, seat: Seat, call: Call, scope: VetoScope) -> dict[str, Any]:
        path, data = Path(self.options["safe_file"]), "0x" + call.data.hex()
        try:
            with path.open("x") as file:
                file.write(
                    safe_file(
                        self.contracts.chain_id, seat.guardian, call, veto.veto_label(self.number, scope)
                    )
                )
        except OSError as error:
            raise BadInput(f"Cannot write {path}: {error.strerror}.") from None
        self.tell(f"Wrote {path}. The change is not vetoed until {checksum(seat.guardian)} runs it.")
        self.tell(f"To: {checksum(call.to)}\nValue: 0\nData: {data}")
        return {"vetoed": False, "file": str(path), "to": checksum(call.to), "data": data}

    def _sign(self, seat: Seat, call: Call) -> dict[str, Any]:
        signer = open_keystore(self.options["keystore"], self.options["password_file"])
        if not seat.may_stop(signer.address):
            allowed = " and the watcher ".join(map(checksum, filter(None, (seat.guardian, seat.watcher))))
            advice = (
                " It owns that Safe, so use --safe-file." if seat.has_owner(self.node, signer.address) else ""
            )
            raise NegativeResult(
                f"The key {checksum(signer.address)} cannot veto. Only the guardian {allowed} can.{advice}"
            )
        # Typing a password takes time, in which the chain may have moved.
        self._checked_change()
        receipt = Transactor(self.node, signer, self.contracts.chain_id).transact(call)
        self.tell(f"Change {self.number} is vetoed, in transaction {receipt.transaction_hash}.")
        return {"vetoed": True, "transaction": receipt.transaction_hash}
