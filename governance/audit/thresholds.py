"""Whether what the contracts did with a decision follows from its answer, confidence and threshold."""

from decisions.records.checks.verdict import Check, Status
from governance.audit.facts import Facts
from governance.chain.identifiers import NO
from governance.chain.units import percent
from governance.mirror.fold import Happening

NAME = "threshold"


def check(facts: Facts) -> Check:
    decision = facts.decision
    if not facts.applied:
        return Check(NAME, Status.SKIP, "No contract has applied this decision.")
    if not decision.threshold_bps:
        return Check(NAME, Status.SKIP, "The chain's events do not give the threshold.")
    confident = decision.confidence_bps >= decision.threshold_bps
    compared = (
        f"{percent(decision.confidence_bps)} {'meets' if confident else 'is under'} the threshold of"
        f" {percent(decision.threshold_bps)}"
    )
    if all(_follows(event, facts, confident) for event in facts.applied):
        return Check(NAME, Status.PASS, f"{compared}, and the contract acted accordingly.")
    # An old set may have moved its threshold by an event that we cannot read.
    status = Status.FAIL if facts.contracts.has_known_getters else Status.NOTE
    return Check(NAME, status, f"{compared}, but the contract acted otherwise.")


def _follows(event: Happening, facts: Facts, confident: bool) -> bool:
    decision, args = facts.decision, event.args
    match event.name:
        case "WorkerHired":
            return confident and args["model"] == decision.answer
        case "HireHeld":
            return not confident or decision.answer == NO
        case "WorkGraded" | "Settled":
            return args.get("accepted", args.get("adopted")) is (confident and decision.is_yes)
        case "Queued":
            # It is queued at the threshold of that moment, which need not be its proposal's.
            return decision.is_yes and (confident or facts.proposal is not None)
        case _ if confident:
            return bool(args["confident"]) and args["paid"] == decision.is_yes
        case "Ruled" if facts.task:
            return not args["confident"] and args["paid"] == facts.task.accepted
        case _:
            return not args["confident"] and not args.get("overturned")
