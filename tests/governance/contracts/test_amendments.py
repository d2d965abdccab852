import pytest

from decisions.keccak import keccak_hex
from governance.chain.identifiers import NO
from governance.chain.signing import RawCall
from portal.practice.deploying import BLUEPRINT
from tests.support.evm import STRANGER, refused
from tests.support.market import BRAIN


def in_force(market):
    return market.read(market.executor.call("constitution"))


def amendment(market, text="Be fair."):
    market.send(market.executor.call("publishConstitution", text))
    return market.executor.call("amend", in_force(market), keccak_hex(text.encode()))


def approve(market, change, call, sender=None):
    return market.send(market.gate.call("approveAmendment", change, *call.args), sender or market.guardian)


def test_an_amendment_runs_only_after_the_timelock_and_with_the_safes_approval(market):
    call = amendment(market)
    change = market.queue(call)
    with refused("NotSafe"):
        approve(market, change, call, market.watcher)
    with refused("NotGuardian"):
        market.send(market.executor.call("approveAmendment", change, *call.args), market.guardian)
    with refused("NotSelf"):
        market.send(call, market.guardian)
    with market.env.anchor(), refused("NotApproved"):
        market.execute(change)
    approve(market, change, call)
    with refused("NotReady"):
        market.send(market.executor.call("execute", change))
    said = market.event(market.execute(change), "ConstitutionSet")
    assert (said["replaced"], said["hash"]) == (call.args[0], in_force(market)) == call.args


def test_each_version_can_be_found_from_the_getters(market):
    expected, call = [(keccak_hex(BLUEPRINT.constitution.encode()), market.now())], amendment(market)
    approve(market, change := market.queue(call), call)
    market.execute(change)
    expected.append((call.args[1], market.now()))
    versions = range(1, market.read(market.executor.call("versionCount")) + 1)
    getters = ("versionHash", "versionSetAt")
    assert [tuple(market.read(market.executor.call(it, n)) for it in getters) for n in versions] == expected


def test_an_approval_names_that_very_amendment_and_lapses_with_its_guardian(market):
    call, other = amendment(market), amendment(market, "Be kind.")
    change, lookalike = market.queue(call), market.queue(RawCall(market.board.address, call.data))
    for wrong in ((change, other), (lookalike, call)):
        with refused("BadAmendment"):
            approve(market, *wrong)
    approve(market, change, call)
    market.send(market.executor.call("setGuardian", STRANGER), market.admin)
    with refused("NotApproved"):
        market.execute(change)


def test_an_amendment_of_a_text_that_has_been_replaced_goes_no_further(market):
    first, second = amendment(market), amendment(market, "Be kind.")
    changes = [market.queue(each) for each in (first, second)]
    approve(market, changes[0], first)
    approve(market, changes[1], second)
    market.execute(changes[0])
    for act in (
        lambda: market.execute(changes[1]),
        lambda: approve(market, changes[1], second),
        lambda: market.queue(second),
    ):
        with refused("StaleAmendment"):
            act()


@pytest.mark.parametrize("flaw", ["unpublished", "the same", "padded"])
def test_only_another_published_text_can_be_queued(market, flaw):
    call = {
        "unpublished": market.executor.call("amend", in_force(market), NO),
        "the same": market.executor.call("amend", in_force(market), in_force(market)),
        "padded": RawCall(market.executor.address, amendment(market).data + b"\0"),
    }[flaw]
    with refused("BadAmendment"):
        market.queue(call)


def test_proposing_an_amendment_publishes_its_text_once_and_bonds_that_exact_call(market):
    def propose(text):
        call = market.bonds.call("proposeAmendment", text, "")
        return market.pay_for(call, market.brain_token, 100 * BRAIN, market.proposer)

    receipt = propose("Be fair.")
    assert market.event(receipt, "ConstitutionPublished")["text"] == b"Be fair."
    assert market.events(market.send(market.executor.call("publishConstitution", "Be fair."))) == []
    call = amendment(market)
    assert market.event(receipt, "Proposed")["data"] == call.data
    decision = market.decide_change(call)
    market.settle(1, decision)
    approve(market, change := market.queue(call, decision), call)
    market.execute(change)
    with refused("BadAmendment"):
        propose("Be fair.")
