"""Whether a hire offered whom it should have, with their true prices and track records."""

from collections.abc import Collection, Iterator

from decisions.questions.hire import Offer, is_proven
from decisions.records.reader import ParsedRecord
from decisions.records.verdicts import Check, CheckStatus
from governance.audit.facts import DecisionFacts
from governance.audit.history import HireableWorker
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.models import Task
from governance.models.events import block_of
from governance.models.workers import option_of

# The published rule, restated here so that a slip in the brain's own line-up cannot hide itself.
MOST_WORKERS = 8
MOST_UNGRADED = 2


def _due(
    candidates: list[HireableWorker], house_task: bool, offered: Collection[str], excluded: set[str]
) -> list[str]:
    active = {each.model for each in candidates if each.terms.house}
    models = [name for model, name in HOUSE_MODEL_NAMES.items() if model in active and name not in excluded]
    workers = [each for each in candidates if not each.terms.house]
    # The rule leaves ties open, so they go the record's way.
    places = {name: place for place, name in enumerate(offered)}
    workers.sort(key=lambda each: places.get(option_of(each.model), len(places)))
    if house_task:
        workers.sort(key=lambda each: (each.counts.accepted, each.counts.refunded))
    else:
        workers = [each for each in workers if is_proven(each.counts.accepted, each.counts.refunded)]
        workers.sort(key=lambda each: (-each.counts.accepted, each.counts.refunded))
    # A worker can fill up in the moment before `asOfBlock`, so being busy excuses an absence and forces none.
    free = [
        name
        for each in workers
        if (name := option_of(each.model)) not in excluded
        and (each.counts.ungraded < MOST_UNGRADED or name in offered)
    ]
    return models + free[:MOST_WORKERS]


def _figures(candidate: HireableWorker) -> str:
    """The end of its option's line, from the colon on."""
    counts = candidate.counts
    offer = Offer("claude", candidate.terms.price, counts.accepted, counts.refunded, counts.disputes_lost)
    return ":" + offer.line.rpartition(":")[2]


def _was_reorganised(record: ParsedRecord, facts: DecisionFacts) -> bool:
    """Whether the offers were drawn from a block that the chain has dropped. The answer stands."""
    drawn_from = record.fields.get("asOfHash")
    if not drawn_from or record.as_of_block is None or facts.hash_of_block is None:
        return False
    return bool(facts.hash_of_block(record.as_of_block) != drawn_from)


def checks(record: ParsedRecord, facts: DecisionFacts, task: Task) -> Iterator[Check]:
    def judged(name: str, fault: str, passed: str) -> Check:
        if not fault:
            return Check(name, CheckStatus.PASS, passed)
        if facts.ours and _was_reorganised(record, facts):
            return Check(
                name, CheckStatus.NOTE, "The offers were drawn from a block that a reorg has since dropped."
            )
        return Check(name, CheckStatus.FAIL if facts.ours else CheckStatus.NOTE, fault)

    if facts.history is None:
        yield Check("offers", CheckStatus.SKIP, "This takes the whole history, which `verify --all` reads.")
        return
    recorded_in = block_of(facts.decision.first_event)
    block = recorded_in - 1 if record.as_of_block is None else record.as_of_block
    if not block_of(task.first_event) <= block <= recorded_in:
        yield judged("offers", "The offers are as of a block at which this hire was not waiting.", "")
        return
    candidates = facts.history.hireable(task.set_number, block)
    lines = {name.lower(): line for name, line in record.options.items()}
    excluded = {name.lower() for name in record.excluded}
    due = _due(candidates, task.house, lines, excluded)

    fault = ""
    if missing := [name for name in due if name not in lines]:
        fault = (
            f"At block {block:,}, {missing[0]} was due an offer. The record gives no reason for its absence."
        )
    elif len(due) != len(record.options):
        fault = f"It offers someone who, at block {block:,}, was not due an offer."
    elif "optionOrder" in record.fields and due != list(lines):
        fault = "The options are not in the published order."
    left_out = f", less {len(excluded)} that the record leaves out with a reason" if excluded else ""
    yield judged("offers", fault, f"It offers those who were due an offer at block {block:,}{left_out}.")

    wrong = [
        name
        for each in candidates
        if (name := option_of(each.model)) in lines and not lines[name].endswith(_figures(each))
    ]
    yield judged(
        "track records",
        f"The price or track record given for {wrong[0]} is not the chain's." if wrong else "",
        "Each price and track record follows from the chain's history.",
    )
