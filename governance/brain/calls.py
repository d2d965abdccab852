"""The question about a proposed call, and whether an adopted call may be queued."""

from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.questions.change import application_question, change_question
from decisions.questions.question import Question
from governance.archive.constitutions import our_version
from governance.chain.network import Contracts, Network
from governance.chain.rpc import node_for
from governance.chain.units import BRAIN_DECIMALS
from governance.constitution.decoding import decode_call
from governance.constitution.presets import rules_in_file
from governance.constitution.review import read_live, review
from governance.models.changes import veto_that_shuts


def question_on_change(
    network: Network, contracts: Contracts, target: str, data: bytes, text: ProposalText, now: int
) -> Question:
    """Exactly what Jev would be asked now. It reads the live settings from the node, and asks nobody."""
    call = decode_call(contracts, target, data)
    live = read_live(node_for(network), network, contracts, call)
    return change_question(call.as_state(), live, text, our_version(network, now).as_state())


def question_on_application(
    network: Network, contracts: Contracts, worker: str, text: ApplicationText
) -> Question:
    staking = contracts.staking
    stake, minimum = node_for(network).read_all([staking.call("get", worker), staking.call("minStake")])
    return application_question(
        text,
        board=contracts.board.address,
        worker=worker,
        price=stake["price"],
        stake=stake["staked"],
        minimum_stake=minimum,
        token="BRAIN",
        decimals=BRAIN_DECIMALS,
    )


def breaches(network: Network, contracts: Contracts, target: str, data: bytes) -> str:
    """How the call breaks the constitution, as far as code can tell. Empty if it does not."""
    return " ".join(
        review(decode_call(contracts, target, data), None, rules_in_file(network).floors).breaches
    )


def why_not_to_queue(network: Network, contracts: Contracts, target: str, data: bytes) -> str:
    if reason := breaches(network, contracts, target, data):
        return reason
    if vetoed := veto_that_shuts(network.number_of(contracts), target, data):
        return f"The veto of change {vetoed.number} has shut this function."
    return ""
