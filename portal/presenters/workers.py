"""Finding a worker, and saying whether it can be hired, is proven, and is being offered for tasks."""

import re
from dataclasses import dataclass

from django.db.models import OuterRef, QuerySet, Subquery

from decisions.questions.hire import PROVEN_FROM
from governance.brain.chances import Chance, chances_of
from governance.chain.identifiers import HOUSE_MODEL_NAMES, house_model_id, worker_id
from governance.chain.network import current_network
from governance.chain.units import UnitError, brain, moment, parse_address
from governance.models import Proposal, Settings, TrackRecord, Worker
from governance.models.workers import Standing
from portal.presenters.names import current_names
from portal.presenters.proposals import ProposalPresenter, present_proposal
from portal.presenters.summaries import NOT_READ, Summary, is_reading_history

NAME_PATTERN = "|".join(("0[xX][0-9a-fA-F]{40}", "0x[0-9a-f]{64}", *HOUSE_MODEL_NAMES.values()))
"""A house model whose name we do not know goes by its id."""


def parse_model(text: str) -> str:
    """The board's id for a typed address or house model's name. Raises `UnitError`."""
    name = text.strip().lower()
    if name in HOUSE_MODEL_NAMES.values():
        return house_model_id(name)
    if re.fullmatch("0x[0-9a-f]{64}", name):
        return name
    if name.startswith("0x"):
        return worker_id(parse_address(text))
    raise UnitError(f"Give a worker's address, or one of {', '.join(HOUSE_MODEL_NAMES.values())}.")


def named_workers() -> QuerySet[Worker]:
    """Each with its `name`: what its latest application calls it, or None. Pages use `names.py` instead."""
    applications = Proposal.objects.filter(proposer=OuterRef("account"), is_application=True).order_by("-id")
    return Worker.objects.select_related("record").annotate(name=Subquery(applications.values("title")[:1]))


def directory() -> QuerySet[Worker]:
    return Worker.objects.select_related("record").filter(set_number=len(current_network().sets))


_TONES: dict[str, str] = {
    Standing.HOUSE: "info",
    Standing.STAKE_TOO_LOW: "warn",
    Standing.NEW: "info",
    Standing.PROVEN: "good",
}


@dataclass(frozen=True)
class ProgressToProven:
    """Accepted tasks, out of the number that would make it proven if no more were refunded."""

    accepted: int
    needed: int

    @classmethod
    def of(cls, record: TrackRecord) -> "ProgressToProven":
        if current_network().operated:
            return cls(record.accepted, record.accepted + record.results.passes_needed)
        return cls(record.accepted, max(PROVEN_FROM, record.refunded + 1))

    @property
    def left(self) -> int:
        return max(self.needed - self.accepted, 0)


@dataclass(frozen=True)
class WorkerPresenter:
    """One worker or house model in full."""

    worker: Worker
    summary: Summary
    minimum_stake: int
    progress: ProgressToProven
    chances: list[Chance]
    """Empty where it cannot be hired at all, or another brain does the offering."""
    application: ProposalPresenter | None
    elsewhere: list[Worker]
    """Its rows in earlier contract sets that still hold stake."""

    @property
    def name(self) -> str:
        """The name that it chose, if that counts. It is outside text."""
        return current_names().chosen.get(self.worker.account, "")

    @property
    def application_in_set(self) -> Proposal | None:
        proposal = self.application and self.application.proposal
        return proposal if proposal and proposal.set_number == self.worker.set_number else None


def find_workers(model: str) -> list[Worker]:
    """The worker's row in each contract set that knows it, newest first."""
    return list(named_workers().filter(record=model).order_by("-set_number"))


def can_withdraw(worker: Worker, now: int) -> bool:
    return bool(worker.unstaking and not worker.held and now >= worker.unlocks_at)


def badge_of(worker: Worker) -> tuple[str, str]:
    """A label and its tone."""
    return Standing(worker.standing).label, _TONES.get(worker.standing, "neutral")


def present_worker(rows: list[Worker], now: int) -> WorkerPresenter:
    """`rows` are from `find_workers`."""
    worker, *earlier = rows
    minimum = Settings.of(worker.set_number).get("minStake", 0)
    applications = Proposal.objects.filter(proposer=worker.account, is_application=True)
    latest = None if worker.house else applications.order_by("id").last()
    application = present_proposal(latest, now) if latest else None
    chances = chances_of(worker, now)
    return WorkerPresenter(
        worker,
        _summary(worker, minimum, application, chances),
        minimum,
        ProgressToProven.of(worker.record),
        chances,
        application,
        [each for each in earlier if each.staked or each.unstaking],
    )


def _summary(
    worker: Worker, minimum: int, application: ProposalPresenter | None, chances: list[Chance]
) -> Summary:
    label, tone = badge_of(worker)
    if is_reading_history():
        return Summary(
            NOT_READ.headline, "Its stake and record are shown as far as the history has been read."
        )
    if not worker.in_active_set:
        return Summary(
            "Not in the active contracts", "Its track record carries over, and its stake does not."
        )
    if not worker.allowed:
        return _not_allowed(worker, label, application)
    if not worker.can_be_hired:
        sentence = f"It has staked {brain(worker.staked)}, and is not hired below {brain(minimum)}."
        return Summary(label, sentence, tone)
    if chances and not any(each.offered for each in chances):
        house_tasks, paid_tasks = chances
        that_matters = paid_tasks if worker.standing == Standing.PROVEN else house_tasks
        return Summary("Not being offered", that_matters.reason, "warn")
    if worker.house:
        sentence = "It can be hired for any task, and needs no stake."
    elif left := ProgressToProven.of(worker.record).left:
        more = "1 more task is" if left == 1 else f"{left} more tasks are"
        sentence = f"It can be hired for house tasks. Paid tasks follow once {more} accepted and settled."
    elif chances and not chances[1].offered:
        return Summary("Being retested", chances[1].reason, "warn", chances[0].reason)
    else:
        sentence = "It can be hired for paid tasks."
    return Summary(
        label, sentence, tone, "" if chances else "This network's own brain decides whom to offer."
    )


def _not_allowed(worker: Worker, label: str, application: ProposalPresenter | None) -> Summary:
    if worker.house:
        return Summary(label, "An adopted change has switched this house model off, so it is not hired.")
    if application is None or application.proposal.set_number != worker.set_number:
        return Summary(label, "It has not applied. A worker is hired only once its application is allowed.")
    queued = application.resolution and application.resolution.queued
    if queued and queued.change.executed_at:
        return Summary(label, "Its application was allowed, and a later change removed it.", "warn")
    if queued and queued.status.is_pending and not queued.status.is_blocked:
        sentence = f"It can be hired from {moment(queued.status.keeper_runs_at)}, when the timelock ends."
        return Summary("Allowed, and waiting", sentence, "info", "Until then the guardian can veto it.")
    summary = application.summary
    return Summary(
        "Not allowed yet" if summary.tone == "info" else label,
        f"Its application: {summary.text}",
        summary.tone,
        summary.note,
    )
