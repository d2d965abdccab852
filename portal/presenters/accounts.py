"""What one address has to do or may do, and the latest of what it has done."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Q, QuerySet

from governance.archive.statements import open_hearing
from governance.chain.identifiers import HOUSE_MODEL_NAMES, worker_id
from governance.chain.network import current_network
from governance.chain.units import brain, usdg
from governance.guardian.safes import what_is_next
from governance.models import Claim, Event, Proposal, SafeTransaction, Settings, Task, Worker
from governance.models.changes import current_pending
from governance.models.guardian import current_settings
from governance.models.indexes import first_rows
from governance.models.safes import SigningState
from governance.models.tasks import Status
from portal.presenters.changes import present_changes
from portal.presenters.proposals import ProposalPresenter, present_proposals
from portal.presenters.summaries import is_reading_history
from portal.presenters.task_state import state_of, whose_turn
from portal.presenters.workers import can_withdraw


@dataclass(frozen=True)
class AgendaItem:
    """One thing that an address has to do or may do."""

    key: str
    """The same for as long as the same thing is to be done."""
    action: str
    about: str
    """It may hold a title, which is outside text."""
    detail: str
    url: str
    since: int
    by: int | None = None


@dataclass(frozen=True)
class Agenda:
    """An address's things to do, soonest deadline first."""

    items: list[AgendaItem]
    waiting: list[Task]
    """Its tasks on which someone else is to act, soonest deadline first."""
    workers: list[Worker]
    """Its row in each contract set where it has staked, or is a house model's account."""

    def models(self, address: str) -> set[str]:
        return {worker_id(address), *(worker.model for worker in self.workers)}


def agenda_of(address: str, now: int) -> Agenda:
    rows = Worker.objects.filter(record__in=[worker_id(address), *HOUSE_MODEL_NAMES], account=address)
    agenda = Agenda([], [], list(rows.order_by("-set_number")))
    if is_reading_history():
        # Whatever seems due may have been done long ago.
        agenda.items.extend(_on_changes(address, now))
        return agenda
    models = agenda.models(address)
    theirs = Q(poster=address) | Q(model__in=models)
    for task in Task.objects.unsettled().filter(theirs).order_by("id"):
        if item := _on_task(task, now, posted=task.poster == address, works=task.model in models):
            agenda.items.append(item)
        else:
            agenda.waiting.append(task)
    agenda.items.extend(
        (*_on_stake(agenda.workers, now), *_on_bonds(address, now), *_on_changes(address, now))
    )
    agenda.items.extend((*_on_claims(address), *_on_safes(address)))
    agenda.items.sort(key=lambda item: (item.by is None, item.by or 0))
    agenda.waiting.sort(key=lambda task: task.step_ends_at or 0)
    return agenda


def task_label(task: Task) -> str:
    return f"{task}: {task.title}" if task.title else str(task)


def _on_task(task: Task, now: int, *, posted: bool, works: bool) -> AgendaItem | None:
    state = state_of(task, now)
    is_their_turn = {"poster": posted, "worker": works}.get(whose_turn(task))
    otherwise = f"Otherwise {state.if_nobody_acts[0].lower()}{state.if_nobody_acts[1:]}"
    if state.overdue and state.by is not None:
        detail = f"{state.headline} {state.next_step}"
        key = f"{task.about}:finalize"
        return AgendaItem(key, "Finalize", task_label(task), detail, task.get_absolute_url(), state.by + 1)
    hearing = open_hearing(task, now)
    if hearing and (posted if hearing.respondent == task.poster else works):
        detail = f"{state.headline} You may answer its statement. Otherwise the judge rules without that."
        key, url = f"{task.about}:{task.last_event}", task.get_absolute_url()
        return AgendaItem(key, "Answer", task_label(task), detail, url, task.changed_at, hearing.ends_at)
    if not is_their_turn or now > (task.step_ends_at or now):
        return None
    if task.status == Status.HIRED:
        action, detail = "Deliver", f"It pays {usdg(task.payout)} if it is accepted. {otherwise}"
    elif task.status == Status.GRADED:
        bond = f", for a bond of {usdg(task.bond_to_dispute)}" if task.bond_to_dispute else ""
        action, detail = "Check the grade", f"{state.headline} You may dispute it{bond}. {otherwise}"
    else:
        action = "Check the ruling"
        detail = f"{state.headline} You may appeal, for a bond of {usdg(task.bond_to_appeal)}. {otherwise}"
    key = f"{task.about}:{task.last_event}"
    return AgendaItem(
        key, action, task_label(task), detail, task.get_absolute_url(), task.changed_at, state.by
    )


def _on_claims(address: str) -> Iterator[AgendaItem]:
    for claim in Claim.objects.filter(account=address, amount__gt=0):
        last = Event.objects.filter(about=f"claim:{claim.id}").latest("id")
        detail = f"The token refused to pay you {claim.in_words}, so it is kept until you claim it."
        key = f"{last.about}:{last.id}"
        yield AgendaItem(key, "Claim", "A kept payment", detail, claim.get_absolute_url(), last.timestamp)


def _on_safes(address: str) -> Iterator[AgendaItem]:
    for row in SafeTransaction.objects.waiting():
        if address in row.safe.owners and not (row.state is SigningState.SIGNING and address in row.signed):
            action = "Send" if row.state is SigningState.READY else "Sign"
            key, since = f"safe:{row.hash}:{row.state}", int(row.signed_at.timestamp())
            yield AgendaItem(key, action, row.label, what_is_next(row), row.get_absolute_url(), since)


def _on_stake(workers: list[Worker], now: int) -> Iterator[AgendaItem]:
    for worker in workers:
        url, key = worker.get_absolute_url(), f"{worker.about}:{worker.unlocks_at}"
        if can_withdraw(worker, now):
            detail = f"{brain(worker.unstaking)} has finished its cooldown."
            yield AgendaItem(f"{key}:withdraw", "Withdraw", "Your stake", detail, url, worker.unlocks_at)
        if worker.house or not worker.in_active_set or not worker.staked:
            continue
        minimum = Settings.of().get("minStake", 0)
        applied = Proposal.objects.in_set(worker.set_number).filter(
            proposer=worker.account, is_application=True
        )
        if worker.staked < minimum:
            detail = f"You have staked {brain(worker.staked)}, and are not hired below {brain(minimum)}."
            form = "/actions/add-stake/?" + urlencode({"amount": brain(minimum - worker.staked)})
            yield AgendaItem(
                f"{key}:{worker.staked}", "Top up", "Your stake", detail, form, _last_change(worker)
            )
        elif not worker.allowed and not applied.exists():
            detail = "You have staked, and are hired only once an application is allowed."
            yield AgendaItem(f"{key}:apply", "Apply", "Your application", detail, url, _last_change(worker))


def _last_change(worker: Worker) -> int:
    return Event.objects.filter(about=worker.about).latest("id").timestamp


def _on_bonds(address: str, now: int) -> Iterator[AgendaItem]:
    for each in Proposal.objects.open().filter(proposer=address, deadline__lt=now):
        if each.standing_decision:
            continue
        detail = f"Nothing was decided in time, so the bond of {brain(each.bond)} is due back."
        yield AgendaItem(
            each.about, "Reclaim the bond", str(each), detail, each.get_absolute_url(), each.deadline + 1
        )


def _on_changes(address: str, now: int) -> Iterator[AgendaItem]:
    guarded = [
        number
        for number in range(1, len(current_network().sets) + 1)
        if address in map(current_settings(number).get, ("guardian", "safe", "watcher"))
    ]
    pending = current_pending(now) if guarded else ()
    for presented in present_changes([each for each in pending if each.set_number in guarded], now):
        change, detail = presented.change, "You can veto it until it has run."
        about, url = f"{change}: {presented.title}", change.get_absolute_url()
        yield AgendaItem(change.about, "Review", about, detail, url, change.queued_at, change.eta)


@dataclass(frozen=True)
class AccountPresenter:
    """An address's agenda, and its latest tasks and proposals."""

    address: str
    agenda: Agenda
    posted: list[Task]
    worked: list[Task]
    proposals: list[ProposalPresenter]


def present_account(address: str, now: int, latest: int) -> AccountPresenter:
    """With at most `latest` of each kind, newest first."""
    agenda = agenda_of(address, now)

    def newest(rows: QuerySet[Any]) -> list[Any]:
        return list(first_rows(rows, ["-id"], latest))

    # A query for each model can stop early in its index, where one for all of them would sort.
    worked = [task for model in agenda.models(address) for task in newest(Task.objects.filter(model=model))]
    return AccountPresenter(
        address,
        agenda,
        newest(Task.objects.filter(poster=address)),
        sorted(worked, key=lambda task: -task.id)[:latest],
        present_proposals(newest(Proposal.objects.filter(proposer=address)), now),
    )
