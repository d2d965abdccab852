"""What must be true once the simulation has come to rest. Each check yields what it finds wrong."""

import json
import re
from collections import Counter, defaultdict
from itertools import pairwise

from django.db import transaction

from decisions.keccak import keccak_hex
from governance.audit import expectations
from governance.chain.identifiers import worker_address
from governance.chain.network import current_network
from governance.chain.rpc import current_node
from governance.mirror import writing
from governance.models import (
    Alert,
    Ask,
    Change,
    Checklist,
    Cursor,
    Decision,
    Event,
    Proposal,
    Settings,
    Task,
    UnknownDecision,
    Worker,
)
from governance.models.decisions import KIND_OF_STAGE, Kind, Stage
from governance.models.proposals import Bond
from governance.models.provenance import Origin
from governance.models.sets import row_id
from governance.models.settings import is_void
from governance.models.tasks import Status
from tests.simulation.hardships import FLOOD
from tests.simulation.judge import topic_of
from tests.support.mirrored import derived_rows, rows_from_scratch


def our_decisions(world):
    """Neither those that founded the market, nor the thief's."""
    forged = [row_id(1, number) for number in world.hardships.forged]
    return Decision.objects.filter(id__gt=row_id(1, world.founding_decisions)).exclude(id__in=forged)


def mirror_equals_contracts(world):
    expected = list(expectations.of_set(1, world.market.contracts))
    for model, of_row in (
        (Task, expectations.of_task),
        (Proposal, expectations.of_proposal),
        (Change, expectations.of_change),
        (Worker, expectations.of_worker),
    ):
        expected += [each for row in model.objects.all() for each in of_row(row)]
    for each, answer in zip(
        expected, world.market.node.read_all([each.call for each in expected]), strict=True
    ):
        yield from each.differences(answer)


def mirror_equals_rebuild(world):
    def from_events():
        writing.rebuild(current_network(), Cursor.load())
        return derived_rows()

    def comparable(tables):
        """A verdict is the verifier's, and no part of the fold."""
        return {(name, repr(row | {"verdict": ""})) for name, rows in tables.items() for row in rows}

    for source, rebuilt in (("events", from_events), ("chain", lambda: rows_from_scratch(current_node()))):
        with transaction.atomic():
            differing = comparable(derived_rows()) ^ comparable(rebuilt())
            transaction.set_rollback(True)
        yield from (f"Rebuilt from the {source}, a {name} differs: {row}" for name, row in sorted(differing))


def no_answer_asked_again(world):
    asks, by_topic = list(Ask.objects.select_related("record")), defaultdict(list)
    for ask in asks:
        ask.created_at = world.machine.right_time(ask.created_at)
        ask.answered_at = ask.answered_at and world.machine.right_time(ask.answered_at)
    unanswered = [ask for ask in asks if not ask.record]
    for ask in sorted((ask for ask in asks if ask.record), key=lambda ask: ask.answered_at):
        by_topic[topic_of(json.loads(bytes(ask.record.body))["request"])].append(ask)
    for at, topic in world.judge.asked:
        if world.machine.had_just_ended_leases(at):
            continue
        if answered := [ask for ask in by_topic[topic] if ask.answered_at < at]:
            kind = KIND_OF_STAGE[answered[0].stage]
            names = {name for ask in answered for name in (ask.subject, ask.judged)}
            waiting = [ask for ask in by_topic[topic] if ask not in answered] + [
                ask
                for ask in unanswered
                if KIND_OF_STAGE[ask.stage] == kind and {ask.subject, ask.judged} & names
            ]
            if not any(ask.created_at <= at for ask in waiting):
                yield f"Jev was asked at {at} about {topic}, which had its answer."
    for topic, asks in by_topic.items():
        for earlier, later in pairwise(asks):
            if (earlier.subject, earlier.stage) == (later.subject, later.stage) and not _is_new(
                earlier, later
            ):
                yield f"The {later.stage} of {topic} was answered twice."


def _is_new(earlier, later):
    if earlier.stage == Stage.HIRE:
        was_voided = any(each.is_void for each in Decision.objects.filter(payload_hash=earlier.record_id))
        return (
            was_voided or earlier.stopped or earlier.confidence_bps < Task.objects.first().hire_threshold_bps
        )
    # After a reorg, another worker may deliver, or the other side dispute.
    is_on_work = KIND_OF_STAGE[earlier.stage] != Kind.CHANGE
    return is_on_work and (earlier.judged, earlier.round) != (later.judged, later.round)


def no_answer_recorded_twice(world):
    recorded = [args for name, args in world.events if name == "Recorded"][world.founding_decisions :]
    recorded = [args for args in recorded if args["id"] not in world.hardships.forged]
    voided = Settings.of(1)
    stored = dict(Ask.objects.exclude(record=None).values_list("record", "answer"))
    for payload, times in Counter(
        args["payloadHash"] for args in recorded if not is_void(voided, args["id"])
    ).items():
        if times > 1:
            yield f"The record {payload} is on chain {times} times."
    for args in recorded:
        if stored.get(args["payloadHash"]) != args["answer"]:
            yield f"Decision {args['id']} is not a stored answer."


def every_decision_verifies(world):
    decisions = our_decisions(world).select_related("task").order_by("id")
    asks = {ask.record_id: ask for ask in Ask.objects.exclude(record=None).select_related("record")}
    for decision in decisions:
        if decision.verdict not in ("match", "withheld"):
            found = Checklist.objects.filter(pk=decision.id).first()
            faults = [each.sentence for each in (found.checks if found else ()) if each.status == "fail"]
            yield f"{decision} ({decision.stage}) has the verdict {decision.verdict!r}. {faults}"
        elif keccak_hex(bytes(asks[decision.payload_hash].record.body)) != decision.payload_hash:
            yield f"The record of {decision} does not have its hash."
    for alarm in Alert.objects.filter(key__startswith="mismatch:"):
        if alarm.key.split(":")[1] not in {str(row_id(1, each)) for each in world.hardships.forged}:
            yield f"A false alarm was raised. {alarm.title}: {alarm.body}"


def only_forgeries_raise_the_alarm(world):
    noted = UnknownDecision.objects.filter(origin=Origin.FORGED).values_list("decision_id", flat=True)
    found, forged = {key - row_id(1, 0) for key in noted}, world.hardships.forged
    yield from (f"Decision {each} was taken for a forgery." for each in found - forged)
    yield from (f"The forged decision {each} was not noticed." for each in forged - found)
    if not Alert.objects.filter(key__startswith=f"unknown:{Origin.FORGED}:", severity="critical").exists():
        yield "The theft raised no alert."


def the_watcher_stops_only_the_thief(world):
    acts = [(name, args) for name, args in world.events if args.get("by") == world.market.watcher]
    vetoed = {args["changeId"] for name, args in acts if "changeId" in args}
    forged = world.hardships.forged_changes
    yield from (f"The watcher vetoed change {each}, which was honest." for each in vetoed - forged)
    yield from (f"The watcher did not veto change {each}." for each in forged - vetoed)
    if (pauses := sum(name == "Paused" for name, _ in acts)) != world.market.contracts.features.voiding:
        yield f"The watcher paused {pauses} times."


def every_hardship_ended(world):
    """Each waits for the product to do its part, so one that has not ended shows a part not done."""
    for name in world.hardships.names[len(world.hardships.met) :][:1]:
        yield f"The hardship '{name}' never ended. {world.hardships.awaits}"


def a_flood_takes_turns(world):
    """By the order in which the brain took up the tasks, and so whatever the machine's speed."""
    if first := Ask.objects.filter(subject=world.hardships.bystander).order_by("id").first():
        flood = Task.objects.filter(poster=world.hardships.flooder).values("subject")
        if (ahead := Ask.objects.filter(subject__in=flood, id__lt=first.id).count()) > FLOOD // 2:
            yield f"{ahead} of the flood's {FLOOD} tasks were taken up before the one behind them."


def money_is_accounted_for(world):
    """Each balance is what it began as, moved by what the mirror says happened."""
    market, owed = world.market, Counter(world.opening_usdg)
    for task in Task.objects.filter(status=Status.PAID):
        owed[task.poster] -= task.bounty
        owed[task.deliverer] += task.bounty - task.fee
        owed[task.fee_recipient] += task.fee
    for event in Event.objects.filter(name__in=("Appealed", "DisputeBonded")):
        owed[event.args.get("appellant") or Task.find(1, event.args["id"]).poster] -= event.args["bond"]
    for event in Event.objects.filter(name__in=("AppealBondSettled", "DisputeBondSettled")):
        owed[event.args["to"]] += event.args["bond"]
    lost = Proposal.objects.filter(proposer=market.proposer, state=Bond.BURNED)
    owed_brain = {
        market.proposer: world.opening_brain - sum(each.bond for each in lost),
        market.bonds.address: 0,
        market.staking.address: sum(each.staked + each.unstaking for each in Worker.objects.all()),
    }
    for token, amounts in ((market.usdg, owed), (market.brain_token, owed_brain)):
        for account, amount in amounts.items():
            if (held := market.balance(account, token)) != amount:
                yield f"{account} holds {held} of {token.address}, and should hold {amount}."


def no_worker_held_three_tasks(world):
    """Unless a reorg took back the grade or the refund that had freed one of the places."""
    freeing = ("WorkGraded", "BountyRefunded")
    excused = {args["id"] for name, args in world.chain.dropped_events if name in freeing}
    held, hires = {}, 0
    for name, args in world.events:
        if name in freeing or (name == "Reopened" and args["status"] == Status.OPEN):
            held.pop(args["id"], None)
        elif name == "WorkerHired":
            held[args["id"]], hires = args["model"], hires + 1
            theirs = {number for number, model in held.items() if model == args["model"]}
            is_ours = (
                args["decisionId"] > world.founding_decisions
                and args["decisionId"] not in world.hardships.forged
            )
            if len(theirs - excused) > 2 and is_ours and worker_address(args["model"]):
                yield f"{worker_address(args['model'])} held the tasks {sorted(theirs)} at once."


def no_alert_is_lost(world):
    arrived = Counter((each["title"].partition(": ")[2], each["message"]) for each in world.receiver.alerts)
    raised = Counter(
        (each.title, "\n\n".join(filter(None, (each.body, each.link)))) for each in Alert.objects.all()
    )
    # A digest stands for so many alerts about changes, and does not repeat each.
    digests = (re.match(r"(\d+) alerts about ", title) for title, _ in arrived.elements())
    in_digests = sum(int(found[1]) for found in digests if found)
    missing = sorted((raised - arrived).elements(), key=lambda each: not each[0].startswith("Change "))
    excused = sum(title.startswith("Change ") for title, _ in missing[:in_digests])
    yield from (f"The alert {title!r} never arrived." for title, _ in missing[excused:])
    for change in Change.objects.all():
        if not Alert.objects.filter(key__startswith=f"change:{change.fingerprint}:").exists():
            yield f"{change} raised no alert."
    for event in Event.objects.filter(name="PausedSet"):
        if not Alert.objects.filter(key__contains=event.transaction_hash).exists():
            yield f"The pause in block {event.block} raised no alert."
