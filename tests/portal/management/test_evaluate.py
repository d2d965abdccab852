import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from decisions.models.evaluators import Report
from tests.support.shared import shared_path

pytestmark = pytest.mark.django_db


@pytest.fixture
def small_set(tmp_path):
    file = tmp_path / "set.csv"
    file.write_text(
        'Brief;Levels;Result;Expected\nGreet.;"good\nbad";Hello;Accept\nGreet.;"good\nbad";No;Reject\n'
    )
    return file


def evaluate(*arguments):
    out = StringIO()
    call_command("evaluate", *map(str, arguments), stdout=out)
    return out.getvalue()


def test_judge_that_accepts_everything_pays_only_the_wrong_work_that_passes_its_checks(jev):
    report = json.loads(evaluate(shared_path("data/deliveries.jsonl"), "--json", "--publish"))
    [judge] = report["judges"]
    assert (judge["wrong_paid"]["count"], judge["wrong_paid"]["of"]) == (3, 10)
    assert (judge["correct_refused"]["count"], judge["judge_alone"]["wrong_paid"]["count"]) == (0, 10)
    assert report["set"]["missing_kinds"] == [
        "missing evidence",
        "ambiguous rubrics",
        "long inputs",
        "tool-only turns",
    ]
    assert {state["execution"]["checks"] for state in jev.states if "execution" in state} == {
        "passed",
        "failed",
    }
    assert Report.objects.published().get().pk == report["id"]


def test_with_no_key_the_practice_judge_is_measured_under_its_own_name(small_set):
    printed = evaluate(small_set)
    assert "Practice judge (not Jev)" in printed
    assert "Correct work refused  1 of 1, 100% (20.7% to 100%)" in printed
    assert printed.endswith("not published.\n")


@pytest.mark.parametrize("typed", ["95", "95%", "0.95", "0,95"])
def test_threshold_is_read_however_it_is_typed(jev, small_set, typed):
    report = json.loads(evaluate(small_set, "--json", "--judge", "Jev", "--threshold", typed))
    assert (report["threshold"], report["judges"][0]["wrong_paid"]["count"]) == (0.95, 0)


def test_dry_run_asks_nobody_and_stores_nothing(jev, small_set):
    assert json.loads(evaluate(small_set, "--dry-run", "--json"))["cases"] == 2
    assert (jev.requests, Report.objects.exists()) == ([], False)


def test_judge_that_answers_nothing_exits_1_and_is_not_published(jev, small_set):
    jev.fail(422, times=2)
    with pytest.raises(CommandError, match="answered no case") as error:
        evaluate(small_set, "--publish")
    assert (error.value.returncode, Report.objects.published().exists()) == (1, False)


def test_bad_input_exits_2(small_set, settings):
    settings.NETWORK = "mainnet"
    for file, cause in ((small_set.with_name("absent.csv"), "Cannot read"), (small_set, "No judge")):
        with pytest.raises(CommandError, match=cause) as error:
            evaluate(file)
        assert error.value.returncode == 2
