"""A token that misbehaves on request. See OddToken.vy."""

from pathlib import Path

from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.signing import RawCall
from governance.deployment.plan import StepCall
from tests.support.evm import compile_once

NORMAL, SILENT, REFUSING, FEE = range(4)
NO_CALL = RawCall(ZERO_ADDRESS)
_MISBEHAVE = Member(
    "", "misbehave", tuple(Param("", kind) for kind in ("uint256", "address", "address", "bytes"))
)


def creation():
    """The transaction that deploys it."""
    return StepCall(
        None, bytes.fromhex(compile_once(Path(__file__).with_name("OddToken.vy"))["bytecode"][2:])
    )


def misbehave(market, habit=NORMAL, *, frozen=ZERO_ADDRESS, calls_back=NO_CALL):
    call = Call(market.usdg.address, _MISBEHAVE, (habit, frozen, calls_back.to, calls_back.data))
    market.send(call, market.deployer)
