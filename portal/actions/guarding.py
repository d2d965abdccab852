"""Vetoing and clearing a veto; pausing, confirming and unpausing.

With no sender they are planned from the mirror alone.
"""

from typing import Any

from django import forms

from governance.chain.features import WATCHER_PAUSE
from governance.chain.units import duration, moment, usdg
from governance.constitution import timelock
from governance.constitution.timelock import ChangeState, VetoScope, read_change
from governance.guardian.desk import PendingChange, pending_change, still_shut
from governance.guardian.pause import PAUSE_SPARES_CHANGES, Pause, at_risk, current_pause, what_a_pause_does
from governance.guardian.veto import MAX_REASON, parse_reason, veto_label
from governance.models import Change, Cursor
from portal.actions.plans import Action, Emits, Plan, Refusal, Situation, Step
from portal.actions.powers import Power, PowerForm, admin_of, guardian_of, seat_in, waiting_for
from portal.web.forms import UnitField

_LISTED = 20
_NO_REASON = "An address holds the guardian's seat, and not the gate, so your reason does not go on chain."
_ENDED = {
    ChangeState.VETOED: "has already been vetoed",
    ChangeState.EXECUTED: "has already run, so it is too late to veto it",
    ChangeState.EXPIRED: "has expired, and needs no veto",
}


class ReasonForm(PowerForm):
    reason = UnitField(
        parse_reason,
        label="Reason",
        help_text=f"It is public, and cannot be changed. At most {MAX_REASON} characters.",
        widget=forms.Textarea({"rows": 3}),
    )


class VetoForm(ReasonForm):
    scope = forms.ChoiceField(
        label="What to stop",
        choices=VetoScope.choices,
        required=False,
        help_text="By default, a change that allows or removes a worker is stopped alone, where the set can.",
    )

    def adapt(self) -> None:
        if not self.situation.contracts.features.single_veto:
            self.fields["scope"].widget = forms.HiddenInput()
        if not self.is_bound and (pending := pending_change(self.situation.target, Cursor.load().now)):
            self.fields["reason"].initial = pending.suggested_reason
            self.fields["scope"].initial = pending.default_scope.value
            # Signatures count together only for the same reason.
            for begun in waiting_for("veto", self.situation)[:1]:
                typed = {name: value for name, value in begun.typed.items() if value}
                self.initial = {**typed, **self.initial}


def _pending(change: Change) -> PendingChange:
    now = Cursor.load().now
    if pending := pending_change(change, now):
        return pending
    raise Refusal(f"{change} {_ENDED.get(change.state(now), 'is no longer queued')}.")


def _veto(cleaned: dict[str, Any], situation: Situation) -> Plan:
    pending, seat = _pending(situation.target), seat_in(situation)
    change = pending.change
    live = read_change(situation.node, change.contracts, change.number) if situation.has_sender else None
    if live and live.call != pending.review.call:
        raise Refusal(
            f"A reorg has made change {change.number} another call. Wait a moment, and read it again."
        )
    scope = VetoScope(cleaned.get("scope") or pending.default_scope)
    if scope == VetoScope.CHANGE and not change.contracts.features.single_veto:
        raise Refusal(timelock.NO_SINGLE_VETO)
    vetoed = (change.contracts, pending.review.call, scope)
    warnings = [f"{timelock.what_a_veto_shuts(*vetoed)} {timelock.the_other_veto(*vetoed)}".strip()]
    others = pending.also_stopped_by(scope)
    warnings += [
        f"It also stops change {each.change.number}: {each.review.title}." for each in others[:_LISTED]
    ]
    if others[_LISTED:]:
        warnings.append(f"It stops {len(others) - _LISTED:,} more queued changes besides.")
    if not seat.gate:
        warnings.append(_NO_REASON)
    call = seat.veto(change.number, cleaned["reason"], scope)
    event = Emits("ChangeVetoed" if scope == VetoScope.CHANGE else "Vetoed", {"changeId": change.number})
    return Plan(
        f"{change} will never run: {pending.review.title}.",
        (Step(veto_label(change.number, scope), call, event),),
        tuple(warnings),
        ends_at=change.get_absolute_url(),
    )


def _pause_in(situation: Situation) -> Pause | None:
    return current_pause(situation.set_number, situation.settings, Cursor.load().now)


def _is_watcher(situation: Situation) -> bool:
    seat = seat_in(situation)
    return situation.sender == seat.watcher != seat.guardian


def _set_paused(
    paused: bool, label: str, description: str, warnings: list[str], reason: str, situation: Situation
) -> Plan:
    seat = seat_in(situation)
    step = Step(label, seat.set_paused(paused, reason), Emits("PausedSet", {"paused": paused}))
    return Plan(description, (step,), (*warnings, *([] if seat.gate else [_NO_REASON])), ends_at="/guardian/")


def _check_watcher_may_pause(situation: Situation) -> None:
    allowed_at = situation.node.read(situation.contracts.gate.call("watcherMayPauseAt"))
    if situation.now < allowed_at:
        raise Refusal(
            f"Its last pause lapsed, so the watcher cannot pause until {moment(allowed_at)}. The Safe can."
        )


def _pause(cleaned: dict[str, Any], situation: Situation) -> Plan:
    if pause := _pause_in(situation):
        advice = " To keep it from lapsing, confirm the pause." if pause.lapses_at else ""
        raise Refusal(f"The board is already paused.{advice}")
    tasks, features = at_risk(situation.set_number), situation.contracts.features
    warnings = [
        f"If it lasts past {moment(task.step_ends_at or 0)}, task {task.number} is refunded, and its "
        f"delivered work is not paid {usdg(task.payout)}."
        for task in tasks.soonest
    ]
    if tasks.more:
        warnings.append("More delivered tasks follow those. The desk counts them.")
    description = f"{PAUSE_SPARES_CHANGES} {what_a_pause_does(features)}"
    if features.pause_stops_clocks:
        if _is_watcher(situation):
            _check_watcher_may_pause(situation)
            lapse = duration(WATCHER_PAUSE)
            warnings.append(f"The watcher's pause lapses after {lapse}, unless the Safe confirms it.")
    elif not Cursor.load().has_history:
        description += " Which delivered tasks it would refund is unknown until the history is read."
    elif not tasks.soonest:
        description += " No delivered task is waiting for a decision now."
    return _set_paused(True, "Pause the board", description, warnings, cleaned["reason"], situation)


def _confirm_pause(cleaned: dict[str, Any], situation: Situation) -> Plan:
    if not (pause := _pause_in(situation)):
        raise Refusal("The board is not paused.")
    if not pause.can_be_confirmed:
        raise Refusal("This pause does not lapse, so it needs no confirming.")
    # The gate would take the watcher's call, and change nothing.
    if _is_watcher(situation):
        raise Refusal("The watcher cannot confirm its own pause. Only the guardian can.")
    lapse = f", and no longer lapses at {moment(pause.lapses_at)}" if pause.lapses_at else ""
    description = f"The pause lasts until the guardian lifts it{lapse}. {pause.effect}"
    return _set_paused(True, "Confirm the pause", description, [], cleaned["reason"], situation)


def _unpause(cleaned: dict[str, Any], situation: Situation) -> Plan:
    if not (pause := _pause_in(situation)):
        raise Refusal("The board is not paused.")
    if _is_watcher(situation):
        raise Refusal("Only the guardian can do this: the watcher cannot unpause.")
    description = "Posting, hiring, grading and ruling resume."
    if pause.features.pause_stops_clocks:
        description += " Each task's clock goes on from where it stopped, and whatever is due can be settled."
    return _set_paused(False, "Unpause the board", description, [], cleaned["reason"], situation)


def _released(pending: PendingChange) -> str:
    change = pending.change
    when = "at once" if pending.now >= change.eta else f"from {moment(change.eta)}"
    released = f"It releases change {change.number}, which anyone can run {when}: {pending.review.title}."
    return " ".join((released, *pending.review.breaches))


def _clear_veto(cleaned: dict[str, Any], situation: Situation) -> Plan:
    change: Change = situation.target
    if not change.contracts.features.shuts_functions:
        raise Refusal("In this contract set a veto bars only the exact call, and shuts no function.")
    shut = still_shut(change, Cursor.load().now)
    if shut is None:
        raise Refusal(f"No veto shuts {timelock.function_name(change.contracts, change.call)} now.")
    description = f"Changes can call {shut.name} again. Those that were vetoed stay vetoed. "
    if not shut.held:
        description += "No queued change is released."
    elif situation.network.operated:
        description += (
            "Each released change alerts again. Our keeper gives it a fresh timelock, and others need not."
        )
    else:
        description += "Each released change alerts again."
    call = situation.contracts.executor.call("clearVeto", change.target, change.selector)
    step = Step(f"Reopen {shut.name}", call, Emits("VetoCleared", {"selector": change.selector}))
    return Plan(description, (step,), tuple(map(_released, shut.held)), ends_at="/guardian/")


def _approve_amendment(cleaned: dict[str, Any], situation: Situation) -> Plan:
    change: Change = situation.target
    if not change.is_amendment:
        raise Refusal(f"{change} is not an amendment, and needs no approval.")
    pending = pending_change(change, Cursor.load().now)
    if pending is None:
        raise Refusal(f"{change} is no longer queued.")
    review = pending.review
    if reason := " ".join((*review.breaches, *review.refusals)):
        raise Refusal(reason)
    if review.amendment is None:
        raise Refusal("Its text has not been read from the chain yet.")
    if not pending.status.awaits_approval:
        raise Refusal(f"{change} is already approved. Only a veto withdraws that.")
    replaces, text_hash = review.call.values["replaces"], review.call.values["hash"]
    call = seat_in(situation).approve_amendment(change.number, replaces, text_hash)
    step = Step(
        f"Approve change {change.number}", call, Emits("AmendmentApproved", {"changeId": change.number})
    )
    differences = "; ".join(review.amendment.changes.summary) or "only comments, order or layout"
    return Plan(
        f"What changes: {differences}. From {moment(change.eta)}, anyone can put the text with the hash "
        f"{text_hash} in place of {replaces}. Until then it can still be vetoed.",
        (step,),
        tuple(f"{flag.label}: {flag.sentence}" for flag in pending.grave_flags),
        details={"amendment": review.amendment},
        ends_at=change.get_absolute_url(),
    )


_SHARED: dict[str, Any] = {"page": "guardian/action.html", "previews": True}
VETO = Action("veto", "Veto the change", _veto, VetoForm, Change, dangerous=True, **_SHARED)
PAUSE = Action(
    "pause",
    "Pause the board",
    _pause,
    ReasonForm,
    intro=PAUSE_SPARES_CHANGES,
    dangerous=True,
    **_SHARED,
)
UNPAUSE = Action(
    "unpause", "Unpause the board", _unpause, ReasonForm, intro="The watcher cannot do this.", **_SHARED
)
CLEAR_VETO = Action(
    "clear-veto",
    "Clear the veto",
    _clear_veto,
    PowerForm,
    Change,
    intro="Only the admin can do this.",
    **_SHARED,
)
APPROVE_AMENDMENT = Action(
    "approve-amendment",
    "Approve the amendment",
    _approve_amendment,
    PowerForm,
    Change,
    intro="Only the guardian's Safe can do this. It can loosen the floors that hold the judge back.",
    **_SHARED,
)
CONFIRM_PAUSE = Action(
    "confirm-pause",
    "Confirm the pause",
    _confirm_pause,
    ReasonForm,
    intro="The watcher's pause lapses unless the guardian's Safe confirms it.",
    dangerous=True,
    **_SHARED,
)
POWERS = (
    *(Power(each, guardian_of, stops=True) for each in (VETO, PAUSE, CONFIRM_PAUSE)),
    *(Power(each, guardian_of) for each in (UNPAUSE, APPROVE_AMENDMENT)),
    Power(CLEAR_VETO, admin_of),
)
ACTIONS = tuple(power.action for power in POWERS)
