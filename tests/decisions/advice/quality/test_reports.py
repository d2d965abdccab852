import json

import pytest

from decisions.advice.errors import InvalidField, UnreadableFile
from decisions.advice.quality import reports
from decisions.advice.quality.figures import rate
from decisions.advice.quality.judges import JudgeKind
from decisions.advice.quality.reports import read_cases
from decisions.advice.tables.rows import Row
from decisions.models.evaluators import Report
from tests.support.chat import asked, fails, resolves

pytestmark = pytest.mark.django_db

ROW = {
    "title": "Greet",
    "brief": "Say hello.",
    "levels": ["good", "bad"],
    "result": "Hi",
    "expected": "accept",
}


def cases(*changes):
    return read_cases(Row(number, ROW | change) for number, change in enumerate(changes, 1))


def graded_as(expected, *paid, **more):
    """Cases whose result is the probability that the scripted judge will give it."""
    return [{"result": str(probability), "expected": expected, **more} for probability in paid]


def as_the_result_says(state, question):
    return [round(1 - float(state["result"]), 2), float(state["result"])]


def measured(rows, *judges, **options):
    return reports.evaluate(cases(*rows), judges, title="Set", **options).figures["judges"]


def share(figure):
    return figure["count"], figure["of"]


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    # The worked examples of Newcombe (1998), "Two-sided confidence intervals for the single proportion".
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_interval_matches_published_values(count, of, low, high):
    figure = rate(number < count for number in range(of))
    assert (figure["low"], figure["high"]) == pytest.approx((low, high), abs=0.00006)


def test_errors_follow_the_threshold_as_the_chain_would_apply_it(typesafe):
    typesafe.answer(as_the_result_says)
    rows = graded_as("accept", 0.95, 0.7, 0.69, 0.1) + graded_as("reject", 0.8, 0.6, 0, flaw="Edge case")
    [judge] = measured(rows)
    assert (judge["judge"], judge["label"], judge["from_jev"]) == ("jev", "Jev", True)
    assert [share(judge[key]) for key in ("wrong_paid", "correct_refused", "coverage")] == [
        (1, 3),
        (2, 4),
        (5, 7),
    ]
    others = {
        row["threshold"]: (row["wrong_paid"]["count"], row["correct_refused"]["count"])
        for row in judge["thresholds"]
    }
    assert (others[0.5], others[0.85]) == ((2, 1), (0, 3))
    assert [(row["kind"], share(row["wrong_paid"])) for row in judge["kinds"]] == [
        ("edge-case", (1, 3)),
        ("unlabelled", (0, 0)),
    ]
    assert judge["cost"] == {"total_nano_usd": 7 * 4_200, "known_nano_usd": 7 * 4_200, "unknown_cases": 0}


def test_calibration_sets_what_was_said_against_what_was_due(jev):
    jev.answer(as_the_result_says)
    [judge] = measured(graded_as("accept", 1, 0.9) + graded_as("reject", 0.95, 0.05))
    points = [(point["predicted"], share(point["observed"])) for point in judge["calibration"]]
    assert points == [(0.05, (0, 1)), (0.95, (2, 3))]


def test_work_that_fails_its_schema_is_unpaid_but_counts_against_the_judge_alone(jev):
    [judge] = measured([{"schema": {"type": "object"}, "expected": "reject"}])
    assert (share(judge["wrong_paid"]), share(judge["judge_alone"]["wrong_paid"])) == ((0, 1), (1, 1))


def test_unanswered_case_is_in_neither_error_rate_and_its_cost_is_unknown(typesafe):
    typesafe.usage = {}
    [judge] = measured([{}, {"brief": "\x01" * 30_000, "result": "\x01" * 30_000}])
    assert (share(judge["answered"]), share(judge["correct_refused"])) == ((1, 2), (0, 1))
    assert (judge["cost"]["total_nano_usd"], judge["cost"]["unknown_cases"]) == (None, 1)
    assert "too long" in judge["problems"][0]["problem"]


def test_panel_is_the_median_of_the_same_two_answers(jev, chat):
    jev.answer(as_the_result_says)
    chat.always = {"probabilities": {"0": 0, "1": 1}}
    first, second, panel = measured(
        graded_as("accept", 0.4, 0.38), JudgeKind.JEV, JudgeKind.GENERATIVE, JudgeKind.PANEL
    )
    assert [one["correct_refused"]["count"] for one in (first, second, panel)] == [2, 0, 1]
    assert (len(jev.requests), len(chat.requests)) == (2, 2)


def test_panel_without_its_second_member_goes_by_jev_alone(jev, chat):
    jev.answer(as_the_result_says)
    chat.always = fails(401)
    [panel] = measured(graded_as("accept", 0.9, 0.89), JudgeKind.PANEL)
    assert (share(panel["correct_refused"]), share(panel["fallback"])) == ((0, 2), (2, 2))


def test_cascade_reports_its_fallback_rate_and_is_asked_afresh_each_time(jev, chat):
    jev.answer(as_the_result_says)
    chat.always = resolves("0")
    for _ in range(2):
        [cascade] = measured(graded_as("reject", 0.99, 0.8), JudgeKind.CASCADE)
    assert (share(cascade["fallback"]), share(cascade["wrong_paid"])) == ((1, 2), (1, 2))
    assert [point["observed"]["of"] for point in cascade["calibration"]] == [1]
    assert [asked(request)["state"]["result"] for request in chat.requests] == ["0.8", "0.8"]


def test_endpoint_that_calls_itself_jev_is_not_shown_as_jev(jev):
    [judge] = measured([{}])
    assert judge["models"] == ["jev-1.14.0"]
    assert (judge["judge"], judge["label"], judge["from_jev"]) == (
        "custom",
        "Custom endpoint (not known to be Jev)",
        False,
    )


def test_report_is_private_until_published_and_never_shows_a_case(jev):
    secret = {"id": "MARKER", "title": "MARKER", "brief": "MARKER", "result": "MARKER", "reference": "MARKER"}
    report = reports.evaluate(cases(secret), title="Set")
    assert jev.states[0]["reference"] == "MARKER"
    assert not Report.objects.published().exists()
    reports.publish(report)
    assert "MARKER" not in json.dumps(reports.public_json(Report.objects.published().get()))
    reports.unpublish(report)
    assert not Report.objects.published().exists()


def test_kinds_that_the_set_lacks_are_named():
    assert len(reports.describe(cases({}))["missing_kinds"]) == 6
    rows = [
        {"kind": "Prompt Injection", "expected": "reject"},
        {"kind": "tool_only"},
        {"result": "word " * 6_000},
    ]
    assert reports.describe(cases(*rows))["missing_kinds"] == ["missing evidence", "ambiguous rubrics"]


def test_judge_that_is_not_configured_is_refused_before_any_is_asked(jev):
    with pytest.raises(InvalidField, match="CHAT_URL"):
        measured([{}], JudgeKind.JEV, JudgeKind.PANEL)
    assert jev.requests == []


def test_case_that_nobody_could_pass_is_refused_before_any_judge_is_asked(jev):
    with pytest.raises(InvalidField, match="row 2: The brief's JSON schema is not valid"):
        measured([{}, {"schema": {"type": "thing"}}])
    assert jev.requests == []


def test_case_typed_into_a_spreadsheet_is_the_same_case():
    typed = {"levels": "good\n bad\n", "pass": "0,00E+00", "expected": " Accept.", "title": "Greet "}
    assert cases(typed) == cases({})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"expected": "maybe"}, "accept or reject"),
        ({"result": None}, '"result" is missing'),
        ({"result": "x" * 100_001}, "100,000 bytes"),
        ({"levels": "[good"}, "JSON list"),
        ({"levels": "good; bad"}, "2 to 10 levels"),
        ({"levels": ["a", "b", "c"]}, '"pass" must be'),
        ({"pass": 2}, "from 0 to 1"),
    ],
)
def test_bad_case_is_refused_with_its_row_and_the_cause(change, cause):
    with pytest.raises(UnreadableFile, match=f"Row 2: .*{cause}"):
        cases({}, change)


@pytest.mark.parametrize(("language", "is_javascript"), [("JavaScript", True), ("js", True), ("", False)])
def test_a_case_says_which_language_its_checks_are_in(language, is_javascript):
    fields = {"brief": "Add", "levels": "Right\nWrong", "result": "2", "expected": "accept", "checks": "f()"}
    [case] = reports.read_cases([Row(1, fields | {"language": language})])
    assert bool(case.brief.javascript_checks) is is_javascript
    assert bool(case.brief.python_checks) is not is_javascript
