"""A harmless change for a visitor to veto, proposed as anyone would propose it."""

from collections.abc import Callable
from dataclasses import dataclass

from decisions.documents.proposal import ProposalText
from governance.chain.calls import Call
from governance.chain.identifiers import model_id
from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.chain.units import percent, usdg
from governance.models import Change, Proposal
from governance.models.changes import veto_that_shuts
from portal.practice import accounts
from portal.practice.market import MarketDriver

WHY = "A small adjustment, proposed from the practice controls so that the guardian has a change to review."


@dataclass(frozen=True)
class FreshProposal:
    number: int
    reopened: str
    """The function whose veto the admin had to clear first, if any."""


def _candidates(market: MarketDriver) -> list[tuple[Call, str]]:
    """A call to each of three functions, which moves a setting a little, and keeps to the floors."""
    board, registry, model = market.board, market.registry, model_id("gemini")
    fee, router, appeal, listed = market.node.read_all(
        [
            board.call("feeBps"),
            board.call("feeRouter"),
            board.call("appealConfig"),
            registry.call("get", model),
        ]
    )
    asked = {bytes(data) for data in Proposal.objects.open().values_list("data", flat=True)}

    def pick(present: int, values: range, call_for: Callable[[int], Call]) -> tuple[Call, int]:
        # A proposal stays open for an hour after its decision, and its exact call cannot be proposed twice.
        value = min(values, key=lambda value: (value == present, call_for(value).data in asked))
        return call_for(value), value

    set_fee, fee = pick(fee, range(200, 300, 10), lambda bps: board.call("setFee", bps, router))
    set_model, price = pick(
        listed["price"],
        range(200_000, 300_000, 10_000),
        lambda price: registry.call("setModel", model, listed["account"], price, listed["active"]),
    )
    set_appeal, bond = pick(
        appeal["bondBps"],
        range(1_500, 2_500, 100),
        lambda bps: board.call("setAppealConfig", appeal | {"bondBps": bps}),
    )
    return [
        (set_fee, f"Set the fee to {percent(fee)}"),
        (set_model, f"List gemini at {usdg(price)}"),
        (set_appeal, f"Set the appeal bond to {percent(bond)}"),
    ]


def propose_one(network: Network, now: int) -> FreshProposal:
    """Propose a small change, if possible to a function that is not shut and has none waiting.

    Raises `Revert`.
    """
    market = MarketDriver(network, node_for(network))
    waiting = set(Change.objects.pending(now).values_list("target", "selector"))

    def is_shut(call: Call) -> bool:
        return veto_that_shuts(len(network.sets), call.to, call.data) is not None

    call, title = min(
        _candidates(market),
        key=lambda each: (is_shut(each[0]), (each[0].to, each[0].function.selector) in waiting),
    )
    if shut := is_shut(call):
        market.clear_veto(call)
    number = market.send_proposal(call, ProposalText(title, WHY).to_uri(), accounts.PROPOSER.address)
    return FreshProposal(number, call.function.name if shut else "")
