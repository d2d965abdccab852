import json

import pytest

from decisions.jev import size
from decisions.jev.answers import InvalidAnswer, read_answer
from decisions.jev.basis_points import to_bps
from decisions.jev.request import Choice, Noul, Request, Score
from decisions.records.reader import read_record
from decisions.records.replay import request_of
from tests.support.shared import shared_lines, shared_path

CHOICE = Choice("Pick", {"a": "A", "b": "B"})
SCORE = Score("Rate", ("bad", "good"))


def choice(probabilities, chosen="a"):
    return read_answer(
        CHOICE, {"type": "choice", "choice": chosen, "confidence": 0.5, "probabilities": probabilities}
    )


def score(**fields):
    answer = {"type": "score", "score": 0.7, "confidence": 0.4, "probabilities": {"0": 0.3, "1": 0.7}}
    return read_answer(SCORE, answer | fields)


def test_every_recorded_answer_is_accepted():
    rows = shared_lines("data/jev-answers.jsonl")
    for row in rows:
        asked, answer = row["question"], row["answer"]
        if asked["type"] == "noul":
            assert read_answer(Noul(""), answer).yes_bps == round(answer["noul"] * 10_000)
            continue
        if asked["type"] == "choice":
            question = Choice("", dict.fromkeys(asked["criteria"], ""))
        else:
            question = Score(
                "", tuple(answer.get("legend", {}).get(str(n), "") for n in range(asked["levels"]))
            )
        assert tuple(read_answer(question, answer).probabilities) == question.options
    assert len(rows) == 294


@pytest.mark.parametrize(
    ("number", "bps"), [(0.69, 6900), (0.6799999999999999, 6800), (0.00025, 3), (0.00015, 2)]
)
def test_probabilities_become_whole_basis_points_with_halves_rounded_up(number, bps):
    assert to_bps(number) == bps


@pytest.mark.parametrize(
    "probabilities", [{"a": 1}, {"a": 1, "b": 0, "c": 0}, {"a": 1, "B": 0}, [1, 0], None]
)
def test_probabilities_must_be_keyed_exactly_by_the_options(probabilities):
    with pytest.raises(InvalidAnswer, match="keyed"):
        choice(probabilities)


def test_a_scores_levels_count_from_zero():
    with pytest.raises(InvalidAnswer, match="keyed"):
        score(probabilities={"1": 0.3, "2": 0.7})


@pytest.mark.parametrize(("a", "b"), [(1.01, 0), (1, -0.01), (True, 0), ("1", 0), (float("nan"), 0)])
def test_each_probability_lies_from_zero_to_one(a, b):
    with pytest.raises(InvalidAnswer, match="from 0 to 1"):
        choice({"a": a, "b": b})


def test_the_sum_may_be_two_points_from_one_and_no_more():
    assert choice({"a": 0.69, "b": 0.29}).choice == choice({"a": 0.71, "b": 0.31}).choice == "a"
    with pytest.raises(InvalidAnswer, match="add up"):
        choice({"a": 0.69, "b": 0.2899})


def test_a_choice_must_be_offered_and_the_most_likely_though_it_may_tie():
    assert choice({"a": 0.5, "b": 0.5}, "b").choice == "b"
    with pytest.raises(InvalidAnswer, match="not offered"):
        choice({"a": 0.5, "b": 0.5}, "c")
    with pytest.raises(InvalidAnswer, match="most likely"):
        choice({"a": 0.49, "b": 0.5})


def test_a_score_may_be_five_hundredths_from_its_expected_level_and_no_more():
    assert score(score=0.75).score_bps == 7500
    with pytest.raises(InvalidAnswer, match="expected level"):
        score(score=0.76)


def test_a_legend_must_name_the_questions_levels():
    assert score(legend={"1": "good", "0": "bad"}).confidence_bps == 4000
    with pytest.raises(InvalidAnswer, match="legend"):
        score(legend={"0": "good", "1": "bad"})


def test_the_size_estimate_is_above_a_live_requests_true_count():
    payload = shared_path("data/records/record-v3-6-248.json").read_bytes()
    counted = json.loads(payload)["usage"]["jev"]["inputTokens"]
    assert counted < size.request_tokens(request_of(read_record(payload))) < 1.5 * counted


def test_room_is_what_the_state_can_still_take():
    room = size.room(Request("", {"q": CHOICE}))
    assert size.fits(Request("7" * room, {"q": CHOICE}))
    assert not size.fits(Request("7" * (room + 1), {"q": CHOICE}))


def test_many_questions_count_against_the_whole_request():
    question = Noul("7" * 10_000)
    assert size.fits(Request("", dict.fromkeys("abcdef", question)))
    assert not size.fits(Request("", dict.fromkeys("abcdefg", question)))
