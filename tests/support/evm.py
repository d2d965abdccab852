"""The market on titanoboa's in-process EVM, where the clock stands still unless a test moves it."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import pytest

from governance.chain.blocks import Receipt
from governance.chain.logs import Log, decode_event
from governance.chain.reverts import Revert
from governance.contracts import SOURCES
from governance.deployment.plan import roll_out
from portal.practice.deploying import BLUEPRINT, PURSE
from tests.support.market import BRAIN, USDG, Market

STRANGER = "0x" + "5a" * 20
MIDNIGHT = 20_000 * 86_400


@cache
def compile_once(source):
    from governance.contracts.build import compile_source

    return compile_source(source)


def rewritten(contract, old, new, folder):
    """The contract's artifact, built with one piece of its source, or of a module's, replaced."""
    from governance.contracts.build import artifact, compile_source

    source = shutil.copytree(SOURCES, folder / "contracts") / f"{contract}.vy"
    [edited] = [each for each in (source, *source.parent.glob("modules/*.vy")) if old in each.read_text()]
    assert edited.read_text().count(old) == 1
    edited.write_text(edited.read_text().replace(old, new))
    return artifact(compile_source(source))


@contextmanager
def refused(error):
    with pytest.raises(Revert) as refusal:
        yield refusal
    assert refusal.value.name == error


def _log(address, topics, data):
    return Log(
        "0x" + address.hex(), [f"0x{topic:064x}" for topic in topics], "0x" + data.hex(), "", "", "", ""
    )


class ExactMarket(Market):
    def __init__(self, token=None, **blueprint):
        """`token` is a transaction that deploys one, to serve as both USDG and BRAIN."""
        import boa

        self.env = boa.Env()
        if token:
            address = self.send(token, self.deployer).contract_address.lower()
            blueprint |= {"usdg": address, "brain_token": address}
        self.env.timestamp = MIDNIGHT
        chain_id = self.env.evm.patch.chain_id
        self.use(
            roll_out(
                replace(BLUEPRINT, **blueprint), chain_id, lambda _, call: self.send(call, self.deployer)
            )
        )
        for account in (self.poster, self.worker, self.proposer):
            self.send(self.usdg.call("transfer", account, PURSE * USDG), self.deployer)
            self.send(self.brain_token.call("transfer", account, PURSE * BRAIN), self.deployer)

    def _save(self):
        pass

    def send(self, call, sender=STRANGER):
        if call.to is None:
            created, outcome = self.env.deploy(sender=sender, bytecode=call.data)
        else:
            created, outcome = None, self.env.execute_code(call.to, sender, data=call.data)
        # The EVM only clears transient storage between real transactions.
        self.env.evm.vm.state.clear_transient_storage()
        if outcome.is_error:
            raise Revert(outcome.output)
        return Receipt("", "0x1", "0x0", "", [_log(*entry) for entry in outcome.get_log_entries()], created)

    def read(self, call):
        outcome = self.env.execute_code(call.to, data=call.data, is_modifying=False)
        if outcome.is_error:
            raise Revert(outcome.output)
        return call.decode_result(outcome.output)

    def events(self, receipt):
        """The set's own events, as (name, arguments), in order."""
        names = self.contracts.names
        ours = [log for log in receipt.logs if log.address in names]
        return [decode_event(names[log.address], log.topics, log.data) for log in ours]

    def set_config(self, **changes):
        self.force(self.board.call("setConfig", self.read(self.board.call("config")) | changes))

    def now(self):
        return self.env.timestamp

    def skip(self, seconds, *, mine=True):
        self.env.timestamp += seconds
