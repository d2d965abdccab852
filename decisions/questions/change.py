"""The two questions about a proposed call: a change of settings, and a worker's application."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.jev.basis_points import CERTAIN
from decisions.jev.request import Choice, Request
from decisions.questions import wording
from decisions.questions.figures import checksum, decimal_text, usdg
from decisions.questions.question import NAME, Conclusion, Question, Topic

# The `model` of a record that no judge answered.
CODE = "code"
# Every real call is far shorter. A judge that cannot read this much is at fault itself, and burns no bond.
_LONG_CALL = 4_000


def change_question(
    call: Mapping[str, Any], live: Mapping[str, Any], proposer: ProposalText, constitution: Mapping[str, Any]
) -> Question:
    """`call` is `{target, function, args}` or the unknown form; `constitution` is `{version, rules}`."""
    state = {"call": call, "live": live, "proposer": asdict(proposer), "constitution": constitution}
    request = Request.about(state, {NAME: Choice(wording.CHANGE, wording.CHANGE_OPTIONS)})
    return Question(Topic.CHANGE, request)


def application_question(
    application: ApplicationText,
    *,
    board: str,
    worker: str,
    price: int,
    stake: int,
    minimum_stake: int,
    token: str,
    decimals: int,
) -> Question:
    """`token` and `decimals` are the symbol and decimals of the token that is staked."""
    staked, minimum = decimal_text(stake, decimals), decimal_text(minimum_stake, decimals)
    facts = {
        "call": {
            "target": checksum(board),
            "function": "setWorkerAllowed",
            "args": [checksum(worker), True],
        },
        "live": {
            "stake": f"{staked} {token} (minimum {minimum})",
            "price": f"{usdg(price)} USDG per task",
            "eligibility": wording.ELIGIBILITY,
        },
    }
    choice = Choice(wording.APPLICATION, wording.APPLICATION_OPTIONS)
    state = {**facts, "application": asdict(application)}
    return Question(Topic.APPLICATION, Request.about(state, {NAME: choice}))


def kept_by_code(question: Question) -> Conclusion | None:
    """The `keep` for a change that Jev cannot be asked about, so that junk does not get its bond back.

    None unless the call itself is what is long.
    """
    if question.topic is not Topic.CHANGE or not is_long_call(json.loads(question.request.state)["call"]):
        return None
    fields = {"probabilities": {}, "decidedBy": CODE, "reason": "The calldata is too long to ask Jev about."}
    return Conclusion("keep", False, CERTAIN, CODE, fields)


def is_long_call(call: object) -> bool:
    return len(json.dumps(call)) > _LONG_CALL
