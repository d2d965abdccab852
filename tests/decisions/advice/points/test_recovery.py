import pytest

from decisions.advice.points import recovery
from decisions.advice.points.database import (
    activity,
    point_reports,
    set_mode,
    set_org,
    stored_layer,
    stored_switches,
)
from decisions.advice.points.ledger import PointSubject
from decisions.advice.points.recovery import (
    PLAIN_STEPS,
    AttemptFailed,
    FailureKind,
    WorkPlan,
    carry_out,
    steps_of,
)

SUBJECT = PointSubject("house-1", "practice", 7)
DOWN = AttemptFailed(FailureKind.PROVIDER_ERROR, "secret detail")


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(recovery, "RETRY_PAUSE_SECONDS", 0)


class Agent:
    """Gives each scripted result in turn, or raises it. Each attempt takes ten seconds of its own clock."""

    def __init__(self, *script, seconds=600):
        self.script, self.seconds = list(script), seconds
        self.attempts, self.flags = [], []

    def attempt(self, attempt):
        self.attempts.append(attempt)
        self.seconds -= 10
        if isinstance(result := self.script.pop(0), Exception):
            raise result
        return result

    def run(self, layer, subject=SUBJECT, **options):
        work = WorkPlan(subject, "A task", self.attempt, lambda: self.seconds, self.flags.append, **options)
        return carry_out(layer, work)


def test_work_that_succeeds_asks_nothing(install, jev):
    assert Agent("done").run(install.layer("act")).text == "done"
    assert jev.requests == []


def test_a_failed_provider_is_recovered_in_act_mode(either, jev):
    jev.answer("retry_other_provider")
    agent = Agent(DOWN, "done")

    assert agent.run(either.layer("act"), has_other_provider=True).text == "done"
    assert [attempt.other_provider for attempt in agent.attempts] == [False, True]
    assert either.rows("mode", "pick", "did") == [("act", "retry_other_provider", "jev")]
    assert "secret" not in str(jev.requests)


@pytest.mark.parametrize(("mode", "rows"), [("shadow", [("retry_same", "rule", "ask_human")]), ("off", [])])
def test_a_failed_provider_is_left_to_the_rule_otherwise(either, jev, mode, rows):
    agent = Agent(DOWN)
    outcome = agent.run(either.layer(mode))

    assert (outcome.ending, outcome.detail, agent.flags) == ("asked_human", "secret detail", [outcome])
    assert either.rows("pick", "did", "action") == rows
    assert len(jev.requests) == len(rows)


def test_the_rule_nudges_a_stall_once(install):
    agent = Agent(TimeoutError(), TimeoutError())
    assert agent.run(install.layer("off")).ending == "asked_human"
    assert "ran out of time" in agent.attempts[1].prompt("Brief")


def test_the_other_provider_is_offered_only_while_there_is_one(install, jev):
    jev.answer("stop")
    jev.answer("retry_other_provider")
    Agent(DOWN, DOWN).run(install.layer("act"), has_other_provider=True)
    Agent(DOWN).run(install.layer("act"))

    rest = ["narrow_task", "nudge_agent", "ask_human", "stop"]
    assert install.rows("options") == [
        (["retry_same", "retry_other_provider", *rest],),
        *[(["retry_same", *rest],)] * 2,
    ]


def test_retry_same_repeats_the_attempt(install, jev):
    agent = Agent(DOWN, "done")
    assert agent.run(install.layer("act")).text == "done"
    assert agent.attempts[0] == agent.attempts[1]


def test_a_narrowed_task_is_planned_done_in_steps_and_joined(install, jev):
    jev.answer("narrow_task")
    agent = Agent(DOWN, "Sure:\n1. Parse it\n2) Sum it", "PARSED", "SUMMED", "whole")

    assert agent.run(install.layer("act")).text == "whole"
    _, _, first, second, join = agent.attempts
    assert [attempt.stage for attempt in agent.attempts] == ["whole", "plan", "step", "step", "join"]
    assert first.message.endswith("Parse it")
    assert "PARSED" in second.message
    assert "PARSED" in join.message
    assert "SUMMED" in join.message


def test_a_plan_loses_no_step_and_a_useless_one_is_replaced():
    assert steps_of("1. a\n2. b\n3. c\n4. d\n5. e") == ["a", "b", "c", "d e"]
    assert steps_of("42") == PLAIN_STEPS


def test_held_work_is_nudged_with_the_reason(install, jev):
    jev.answer("nudge_agent")
    agent = Agent("boast", "honest")

    assert agent.run(install.layer("act"), hold={"boast": "overclaims"}.get).text == "honest"
    assert "overclaims" in agent.attempts[1].message
    assert jev.states[0]["labels"]["failure"] == "held"


def test_held_work_is_kept_for_the_person_and_not_delivered(install):
    outcome = Agent("boast").run(install.layer("off"), hold=lambda _: "overclaims")
    assert (outcome.text, outcome.held_text) == (None, "boast")


def test_stop_ends_the_work(install, jev):
    jev.answer("stop")
    agent = Agent(DOWN)
    assert (agent.run(install.layer("act")).ending, agent.flags) == ("stopped", [])


def test_no_attempt_outlasts_the_deadline(install, jev):
    jev.answer("narrow_task")
    agent = Agent(DOWN, "1. a\n2. b", "A", seconds=25)

    assert agent.run(install.layer("act"), stall_seconds=20).ending == "out_of_time"
    assert [attempt.seconds for attempt in agent.attempts] == [20, 15, 5]


def test_the_cap_is_two_a_task_and_survives_a_restart(either, jev):
    for pick in ("ask_human", "stop", "retry_same"):
        jev.answer(pick)
        Agent(DOWN, "done").run(either.layer("act"))
    agent = Agent(DOWN, DOWN)
    agent.run(either.layer("act"))
    Agent(DOWN, "done").run(either.layer("act"), PointSubject("house-1", "practice", 8))

    assert either.rows("did", "action")[2:] == [
        *[("jev", "retry_same")] * 2,
        ("cap", "ask_human"),
        ("jev", "retry_same"),
    ]
    assert len(agent.flags) == 1


def test_outcomes_are_graded_once_after_ten_minutes_across_restarts(either, jev):
    stuck = PointSubject("house-1", "practice", 8)
    Agent(DOWN, "done").run(either.layer("act"))
    Agent(DOWN).run(either.layer("shadow"), stuck)
    either.wait(9)
    assert either.layer("off").grade_due() == 0
    either.wait(2)
    either.layer("off").note_progress(stuck)
    layer = either.layer("off")

    assert [layer.grade_due(), layer.grade_due(), either.layer("off").grade_due()] == [2, 0, 0]
    assert [row[1:] for row in either.rows("kind", "issue", "outcome") if row[0] == "outcome"] == [
        (7, {"progressed": True, "window_min": 10}),
        (8, {"progressed": False, "window_min": 10}),
    ]
    assert len(set(either.rows("ts"))) == 1


def test_a_line_cut_short_by_a_crash_spoils_no_other(install, jev):
    Agent(DOWN, "done").run(install.layer("act"))
    with (install.folder / "decisions.jsonl").open("a") as file:
        file.write('{"ts": "20')
    agent = Agent(DOWN, DOWN)
    assert (agent.run(install.layer("act")).ending, len(agent.attempts)) == ("asked_human", 2)


def test_activity_and_the_report_follow_the_ledger(portal, jev):
    Agent(DOWN, "done").run(portal.layer("act"))
    jev.answer("ask_human")
    Agent(DOWN).run(portal.layer("shadow"))
    jev.fail(500)
    Agent(DOWN).run(portal.layer("shadow"))
    portal.wait(10)
    portal.layer("off").grade_due()

    lines = activity()
    assert [line["kind"] for line in lines] == ["decision.fallback", "decision.shadow", "decision.act"]
    assert activity(before=lines[0]["id"], limit=1) == lines[1:2]
    routing, recovery = point_reports()
    assert (routing.asks, routing.agreement) == (0, None)
    assert (recovery.agreement, recovery.misses, recovery.progress_rate) == (0.5, {"error": 1}, 1 / 3)


def test_stored_switches_reach_the_layer(portal, jev):
    assert stored_switches().mode("recovery.path") == "off"
    set_mode("recovery.path", " Act")
    set_org("house-1", jev=False)
    Agent(DOWN).run(stored_layer())
    set_org("house-1", jev=True)

    assert (portal.rows("mode", "miss"), stored_switches().orgs_off) == ([("act", "org_off")], frozenset())
    with pytest.raises(ValueError, match="no decision point"):
        set_mode("publish.it", "act")
