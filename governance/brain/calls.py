"""The question about a proposed call, and whether an adopted call may be queued."""

from dataclasses import replace

from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.questions.change import application_question, change_question
from decisions.questions.question import Question
from governance.archive.circumstances import CallCase
from governance.archive.constitutions import chain_versions, version_to_ask_under
from governance.archive.records import parsed_records
from governance.archive.reviews import SUPERSEDED, Reviewer, call_of
from governance.brain.transactions import Condition, expect
from governance.chain.network import Contracts, Network
from governance.chain.rpc import node_for
from governance.chain.units import BRAIN_DECIMALS
from governance.constitution.decoding import decode_call
from governance.constitution.versions import in_force
from governance.models import Ask, Decision, Proposal
from governance.models.changes import veto_that_shuts
from governance.models.decisions import Stage

AMENDED = "The constitution was amended while it was being judged, so it has to be proposed again."


def question_on_change(
    network: Network, contracts: Contracts, target: str, data: bytes, text: ProposalText, now: int
) -> Question:
    """Exactly what Jev would be asked now. It reads the live settings from the node, and asks nobody."""
    case = case_of(network, contracts, target, data)
    live = Reviewer(network).live_for_the_judge(case, node_for(network))
    version = version_to_ask_under(network, case.set_number, now)
    assert version, "A call is judged only once its set is mirrored."
    return change_question(case.call.as_state(), live, text, version.as_state())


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


def case_of(network: Network, contracts: Contracts, target: str, data: bytes) -> CallCase:
    return CallCase(network.number_of(contracts), decode_call(contracts, target, data))


def why_not_to_queue(network: Network, case: CallCase, decision: Decision | None = None) -> str:
    """If it were queued now, under the version of the constitution that `decision` was made under."""
    reviewer, call = Reviewer(network), case.call
    if reason := " ".join(reviewer.review(replace(case, decision=decision, is_queued_now=True)).breaches):
        return reason
    if reviewer.is_superseded(case):
        return SUPERSEDED
    if vetoed := veto_that_shuts(case.set_number, call.target, call.data):
        return f"The veto of change {vetoed.number} has shut this function."
    return ""


def why_overtaken(network: Network, proposal: Proposal) -> str:
    """What has happened since it was proposed that now bars it. That is not its proposer's fault."""
    if not proposal.contracts.features.dismissing:
        return ""
    reviewer, case = Reviewer(network), CallCase(proposal.set_number, call_of(proposal))
    if reviewer.is_superseded(case):
        return SUPERSEDED
    breaches = reviewer.review(case).breaches
    if breaches and reviewer.review(replace(case, proposal=proposal)).keeps_floors:
        return f"It kept to the constitution when it was proposed, and no longer does. {' '.join(breaches)}"
    return ""


def under_same_constitution(network: Network, ask: Ask) -> list[Condition] | None:
    """The conditions for recording an answer. None if an amendment has run since it was asked."""
    version = in_force(chain_versions(network, ask.contract_set_id))
    if version is None or ask.stage != Stage.CHANGE or not ask.record_id:
        return []
    record = parsed_records([ask.record_id])[ask.record_id]
    if list(record.constitution_rules) != version.rules:
        return None
    return [expect(network.numbered(ask.contract_set_id).executor.call("constitution"), version.hash)]
