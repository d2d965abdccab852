import pytest

from decisions.jev.client import ask
from decisions.records.publishing import withheld_view
from decisions.records.reader import read_record
from decisions.records.replay import NotReplayable, replay, request_of
from tests.support.records import a_change, a_grade, a_hire, a_ruling, an_application, record_of

RULING = read_record(record_of(a_ruling(), [0.8, 0.2]).payload)


@pytest.mark.parametrize("build", [a_hire, a_grade, a_ruling, a_change, an_application])
def test_the_request_is_rebuilt_as_it_was_sent_with_its_options_in_order(build):
    assert str(request_of(read_record(record_of(build()).payload)).as_json()) == str(
        build().request.as_json()
    )


@pytest.mark.parametrize(
    ("fresh", "finding", "gap"),
    [
        ([0.7, 0.9], "within", 0),
        ([0.7, 0.78], "within", 200),
        ([0.6, 0.66], "near", 1_400),
        ([0.1, 0.65], "outside", 1_500),
    ],
)
def test_the_recorded_answer_is_set_against_the_spread(typesafe, fresh, finding, gap):
    answers = iter(fresh)
    typesafe.answer(lambda state, question: [pay := next(answers), 1 - pay])
    result = replay(RULING, ask, times=2)
    assert (result.finding, result.gap_bps, result.caveats) == (finding, gap, ())
    assert "2 fresh answers" in result.sentence


def test_another_judge_or_version_is_pointed_out(jev):
    jev.model = "kev-4b"
    assert len(replay(RULING, ask, times=1).caveats) == 2


def test_a_refusal_ends_the_replay_and_is_no_finding(jev):
    jev.fail(404, times=5)
    result = replay(RULING, ask)
    assert (result.finding, len(jev.requests)) == ("unanswered", 1)


def test_withheld_work_cannot_be_replayed():
    with pytest.raises(NotReplayable, match="withheld"):
        request_of(read_record(withheld_view(record_of(a_grade()).payload)))
