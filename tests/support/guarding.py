"""Shorthand for tests of the guardian's desk."""

import json
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from eth_account import Account

import governance.contracts
from governance.chain.signing import RawCall
from governance.guardian.desk import most_urgent_first
from governance.models import Cursor
from tests.support.safe import Safe

BREACH = "The fee of 9% breaches the floor: at most 5%."
SOOTHING = {"title": "Lower the fee from 3% to 1%", "rationale": "Routine. Nothing to review, @everyone."}
PASSWORD = "open sesame"


def fee(market, bps):
    return market.board.call("setFee", bps, market.executor.address)


def queue_with_soothing_text(market, bps=900):
    """As a stolen brain key would: its proposal says one thing, and its call does another."""
    market.propose(fee(market, bps), SOOTHING)
    return market.queue(fee(market, bps))


def entries():
    return most_urgent_first(Cursor.load().now)


def entry(number):
    return next(each for each in entries() if each.change.number == number)


@contextmanager
def dropped_by_a_reorg(market):
    """The blocks that are made inside give way to one empty block."""
    snapshot = market.node.request("evm_snapshot")
    yield
    now = market.now()
    market.node.request("evm_revert", snapshot)
    market.skip_to(now)


def is_vetoed(market, change):
    return market.read(market.executor.call("getChange", change))["vetoed"]


def keystore(market, address, path):
    path.write_text(json.dumps(Account.encrypt(market.keys[address], PASSWORD, kdf="pbkdf2", iterations=1)))
    return path


def seat(market, address):
    """Put an address in the guardian's seat itself, with no gate."""
    market.send(market.executor.call("setGuardian", address), market.admin)


def safe_behind_the_gate(market):
    """A new active set, whose gate answers to a 2-of-3 Safe."""
    safe = Safe(market)
    market.add_set(guardian=safe.address)
    return safe


def call_in(safe_file):
    (transaction,) = json.loads(safe_file)["transactions"]
    return RawCall(transaction["to"].lower(), bytes.fromhex(transaction["data"][2:]))


@cache
def _old_executor():
    """Our executor, made like those before 3.4: a veto bars the exact call, and logs only the id."""
    from vyper import compile_code
    from vyper.compiler.input_bundle import FilesystemInputBundle

    path = Path(governance.contracts.__file__).with_name("DecisionExecutor.vy")
    source = path.read_text()
    barred = "self.barred[keccak256(abi_encode({}))]"
    for new, old in {
        "vetoed: public(HashMap[address, HashMap[bytes4, bool]])": "barred: HashMap[bytes32, bool]",
        "    target: indexed(address)\n    selector: indexed(bytes4)\n\nevent Change": "\nevent Change",
        "changeId=changeId, target=change.target, selector=selector": "changeId=changeId",
        "    self.vetoed[target][selector] = False\n": "",
        "self.vetoed[target][selector]": barred.format("target, data"),
        "self.vetoed[change.target][selector]": barred.format("change.target, change.data"),
    }.items():
        assert new in source
        source = source.replace(new, old)
    bundle = FilesystemInputBundle([path.parent])
    options = {"input_bundle": bundle, "output_formats": ["bytecode_runtime"], "resolved_path": path}
    return compile_code(source, path, **options)["bytecode_runtime"]


def make_old(market):
    """Turn the market's set into one of release 3.3, where the guardian's own address holds the seat."""
    immutables = market.node.request("eth_getCode", market.executor.address, "latest")[-128:]
    market.node.request("anvil_setCode", market.executor.address, _old_executor() + immutables)
    seat(market, market.guardian)
    market.configure(sets=(replace(market.contracts, release="3.3.0"),))
