"""For each check, a defect that it must notice. A check that passes its defect proves nothing."""

from copy import copy
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import F

from governance.chain.identifiers import NO
from governance.models import Alert, Ask, Task, TrackRecord, UnknownDecision
from governance.models.tasks import Status
from tests.simulation import checks, fairness, leaks, resting, subscribers
from tests.simulation.judge import ORDINARY


def _change_a_bounty(world):
    Task.objects.filter(id=Task.objects.filter(status=Status.PAID).first().id).update(bounty=1)


def _change_a_track_record(world):
    TrackRecord.objects.update(accepted=F("accepted") + 1)


def _ask_everything_again(world):
    world.judge = copy(world.judge)
    world.judge.asked = [(datetime.now(UTC), topic) for _, topic in world.judge.asked]


def _record_again(world):
    world.events = [*world.events, *(event for event in world.events if event[0] == "Recorded")]


def _fail_a_verification(world):
    checks.our_decisions(world).update(verdict="mismatch")


def _never_grade(world):
    """The founding hires stand in for the brain's, since a short run may hire nobody three times."""
    world.events, world.founding_decisions = [each for each in world.events if each[0] == "WorkerHired"], 0


def _raise_an_unsent_alert(world):
    Alert.objects.create(key="control", title="Nobody sent this", routed=True)


def _reopen_a_task(world):
    Task.objects.filter(id=Task.objects.first().id).update(status=Status.SUBMITTED)


def _overlook_the_theft(world):
    UnknownDecision.objects.all().delete()


def _pay_for_refused_work(world):
    """As if what was paid had been paid on forgeries, and the judge had refused it all."""
    paid = Task.objects.filter(status=Status.PAID).values("subject")
    Ask.objects.filter(subject__in=paid).update(answer=NO, confidence_bps=10_000)


def _lose_the_notices(world):
    world.subscribers = copy(world.subscribers)
    world.subscribers.taken = world.subscribers.taken[: len(subscribers.FOLLOWED)]


def _veto_an_honest_change(world):
    world.events = [*world.events, ("Vetoed", {"changeId": 0, "by": world.market.watcher})]


def _cut_a_hardship_short(world):
    world.hardships = copy(world.hardships)
    world.hardships.met = world.hardships.met[:-1]


def _serve_the_flood_first(world):
    Ask.objects.filter(subject=world.hardships.bystander).delete()
    flood = Task.objects.filter(poster=world.hardships.flooder).values_list("subject", flat=True)
    Ask.objects.bulk_create(
        Ask(contract_set_id=1, subject=each) for each in (*flood, world.hardships.bystander)
    )


DEFECTS = {
    checks.mirror_equals_contracts: _change_a_bounty,
    checks.mirror_equals_rebuild: _change_a_track_record,
    checks.no_answer_asked_again: _ask_everything_again,
    checks.no_answer_recorded_twice: _record_again,
    checks.every_decision_verifies: _fail_a_verification,
    checks.money_is_accounted_for: _change_a_bounty,
    checks.no_worker_held_three_tasks: _never_grade,
    checks.no_alert_is_lost: _raise_an_unsent_alert,
    checks.only_forgeries_raise_the_alarm: _overlook_the_theft,
    checks.the_watcher_stops_only_the_thief: _veto_an_honest_change,
    subscribers.every_notice_arrives: _lose_the_notices,
    checks.every_hardship_ended: _cut_a_hardship_short,
    checks.a_flood_takes_turns: _serve_the_flood_first,
    fairness.nobody_honest_loses: _pay_for_refused_work,
    resting.nothing_is_stuck: _reopen_a_task,
}


def checks_for(world):
    """An old set makes no promise that nobody honest loses."""
    unmet = () if world.market.contracts.features.voiding else (fairness.nobody_honest_loses,)
    return [check for check in (*DEFECTS, leaks.nothing_withheld_leaked) if check not in unmet]


def blind_checks(world):
    """The names of the checks that miss their defect. Each defect is undone afterwards."""
    for check in filter(DEFECTS.__contains__, checks_for(world)):
        with transaction.atomic():
            DEFECTS[check](spoiled := copy(world))
            if not any(check(spoiled)):
                yield check.__name__
            transaction.set_rollback(True)
    # Accepted work is public, so the same search must find its word.
    if not any(leaks.nothing_withheld_leaked(world, ORDINARY)):
        yield leaks.nothing_withheld_leaked.__name__
