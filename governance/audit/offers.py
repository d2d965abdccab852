"""Whether a hire offered whom it should have, with their true prices and track records."""

from collections.abc import Collection, Iterable, Iterator

from decisions.questions.hire import Offer, is_proven
from decisions.records.reader import ParsedRecord
from decisions.records.verdicts import Check, CheckStatus
from governance.audit.facts import DecisionFacts
from governance.audit.history import HireableWorker
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.models import Task
from governance.models.events import block_of
from governance.models.workers import option_of

# The published rules, restated here so that a slip in the brain's own line-up cannot hide itself.
MOST_WORKERS = 8
MOST_UNGRADED = 2
ROTATING_PLACES = 3


def _due_by_the_protocol(
    workers: list[HireableWorker], house_task: bool, offered: Collection[str], excluded: set[str]
) -> list[str]:
    """The workers that are due under the rule of a record that names none."""
    # The rule leaves ties open, so they go the record's way.
    places = {name: place for place, name in enumerate(offered)}
    workers = sorted(workers, key=lambda each: places.get(option_of(each.model), len(places)))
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
    return free[:MOST_WORKERS]


def _names(workers: Iterable[HireableWorker], without: Collection[str]) -> list[str]:
    return [name for each in workers if (name := option_of(each.model)) not in without]


def _due_a_paid_task(workers: list[HireableWorker], task_number: int, excluded: set[str]) -> list[str]:
    """Under rule 2: the best by score, and then those whose turn it is. `workers` are oldest first."""
    proven = [each for each in workers if each.results.is_proven]
    by_score = sorted(proven, key=lambda each: -each.results.score)
    best = _names(by_score, excluded)[: MOST_WORKERS - ROTATING_PLACES]
    start = ROTATING_PLACES * task_number % max(len(proven), 1)
    return best + _names(proven[start:] + proven[:start], {*excluded, *best})[:ROTATING_PLACES]


def _due_a_house_task(
    workers: list[HireableWorker], offered: list[str], excluded: set[str], stand_ins: list[str]
) -> list[str]:
    """Under rule 2: newcomers, or else workers with refunds to answer for. Stand-ins only make up two."""
    places = {name: place for place, name in enumerate(offered)}
    workers = sorted(workers, key=lambda each: places.get(option_of(each.model), len(places)))
    new = [each for each in workers if not each.results.is_proven]
    new.sort(key=lambda each: (each.counts.accepted, each.counts.refunded))
    refunded = [each for each in workers if each.results.is_proven and each.counts.refunded >= 2]
    retested = [name for name in _names(refunded, stand_ins) if name in offered]
    due = (_names(new, {*excluded, *stand_ins}) or retested)[:MOST_WORKERS]
    return due + [name for name in _names(workers, ()) if name in stand_ins and len(offered) == 2]


def _due(record: ParsedRecord, task: Task, candidates: list[HireableWorker], excluded: set[str]) -> list[str]:
    """Everyone who should be offered, in order, under the rule that the record names."""
    active = {each.model for each in candidates if each.terms.house}
    models = [name for model, name in HOUSE_MODEL_NAMES.items() if model in active and name not in excluded]
    workers = [each for each in candidates if not each.terms.house]
    offered = [name.lower() for name in record.options]
    if record.fields.get("offerRule") != 2:
        return models + _due_by_the_protocol(workers, task.house, offered, excluded)
    if task.house:
        stand_ins = [name.lower() for name in record.stand_ins]
        return models + _due_a_house_task(workers, offered, excluded, stand_ins)
    return models + _due_a_paid_task(workers, task.number, excluded)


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
    due = _due(record, task, candidates, excluded)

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
