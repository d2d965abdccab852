import json
import random
from dataclasses import replace

import pytest

from decisions.canonical import MAX_RECORD_BYTES, canonical, input_hash, payload_hash
from decisions.documents.evidence import Evidence, Execution
from decisions.questions.change import kept_by_code
from decisions.questions.hire import Offer
from decisions.questions.question import Opinion
from decisions.records.derivation import derive_confidence
from decisions.records.publishing import build_record, withheld_view
from decisions.records.reader import read_record
from decisions.records.verdicts import Check, CheckStatus, verdict_of
from decisions.records.verification import verify_record
from tests.support.records import (
    BRIEF,
    CALL,
    WORKER,
    a_change,
    a_grade,
    a_hire,
    a_ruling,
    an_application,
    record_of,
)
from tests.support.shared import shared_path

SUBJECT = "0x" + "ab" * 32
FAILED = Evidence(Execution("failed", checks="failed"), checks="failed")
LONG = a_change(CALL | {"data": "0x" + "00" * 3_000})
OURS = {
    "hire": record_of(a_hire(Offer(WORKER, 1), house_task=True), "gpt"),
    "grade": record_of(a_grade(reference="4"), [0.03, 0.21, 0.76]),
    "rejection": record_of(a_grade(), [0.62, 0.2, 0.17]),
    "refusal": record_of(a_ruling(FAILED), "pay"),
    "ruling": record_of(a_ruling(), [0.8, 0.2]),
    "shadow": record_of(a_ruling(), "pay", shadow=Opinion("other", {"pay": 0, "refund": 10_000})),
    "panel": record_of(a_grade(), "2", second=Opinion("other", {"0": 3_333, "1": 3_333, "2": 3_334})),
    "degraded": record_of(a_ruling(), [0.8, 0.2], second=Opinion("other", None)),
    "change": record_of(a_change(), "keep", SUBJECT),
    "application": record_of(an_application(), "allow", SUBJECT),
    "code": build_record(LONG, kept_by_code(LONG), SUBJECT),
}


def live_records():
    index = json.loads(shared_path("data/records/index.json").read_text())
    return [
        (shared_path(f"data/records/{entry['file']}").read_bytes(), entry["published"]) for entry in index
    ]


def altered(name, without="", **fields):
    return canonical(
        {key: value for key, value in json.loads(OURS[name].payload).items() if key != without} | fields
    )


def named(status, payload, **options):
    return [check.name for check in verify_record(payload, **options).checks if check.status == status]


def judge(pay):
    return {"model": "other", "probabilities": {"pay": pay, "refund": round(1 - pay, 4)}}


def places(value):
    """Every container and key in a JSON value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("name", OURS)
def test_each_record_that_we_write_matches(name):
    built = OURS[name]
    verification = verify_record(
        built.payload, payload_hash=built.payload_hash, input_hash=built.input_hash, ours=True
    )
    assert verification.verdict == "match"
    assert derive_confidence(verification.record).confidence_bps == verification.record.confidence_bps


def test_every_live_record_matches_what_was_published():
    for payload, published in live_records():
        hashes = {"payload_hash": published.get("payloadHash"), "input_hash": published.get("inputHash")}
        verification = verify_record(payload, **hashes)
        assert verification.verdict == "match"
        assert published.get("confidenceBps") in (None, verification.record.confidence_bps)
        assert "receipts" in named("note", payload)
        view = withheld_view(payload)
        hashes = {
            "input_hash": input_hash(json.loads(payload)["request"]),
            "payload_hash": payload_hash(payload),
        }
        for copy in (payload, view):
            passed = named("pass", copy, may_be_withheld=True, **hashes)
            assert ("evidence" in passed) == (b'"evidence"' in payload)


def test_altering_or_removing_any_one_field_fails_against_the_originals_hash():
    chance = random.Random(5)
    for payload in [*(built.payload for built in OURS.values()), *(payload for payload, _ in live_records())]:
        fields, original = json.loads(payload), payload_hash(payload)
        for parent, key in places(fields):
            before = parent.copy()
            if chance.random() < 0.2:
                del parent[key]
            else:
                parent[key] = parent[key] + " " if isinstance(parent[key], str) else chance.random()
            assert (
                verify_record(canonical(fields), payload_hash=original, may_be_withheld=True).verdict
                == "mismatch"
            )
            parent.clear()
            (parent.update if isinstance(parent, dict) else parent.extend)(before)


@pytest.mark.parametrize(
    ("name", "fields", "failures"),
    [
        ("grade", {"confidence": 0.97001}, ["confidence recomputed"]),
        ("grade", {"answer": "reject"}, ["confidence recomputed"]),
        ("grade", {"passFrom": 2}, ["paid probability", "confidence recomputed"]),
        ("grade", {"passFrom": 3}, ["form"]),
        ("grade", {"answer": "pay"}, ["form"]),
        ("grade", {"shape": "failed"}, ["confidence recomputed"]),
        ("grade", {"quotes": "failed", "answer": "reject", "confidence": 1}, []),
        ("grade", {"probabilities": {"0": 0.5, "1": 0.21, "2": 0.76}}, ["sum"]),
        ("grade", {"probabilities": {}}, ["options", "confidence recomputed"]),
        ("ruling", {"answer": "refund", "confidence": 0.2}, ["top option"]),
        ("ruling", {"confidence": 0.6}, ["confidence recomputed"]),
        ("ruling", {"confidence": 0.81234, "probabilities": {"pay": 0.81234, "refund": 0.18766}}, []),
        ("refusal", {"checks": "passed", "answer": "pay", "confidence": 0.9}, ["checks run"]),
        ("hire", {"confidence": 0.9}, []),
        ("hire", {"confidence": 0.9001}, ["confidence recomputed"]),
        ("hire", {"answer": "grok"}, ["top option"]),
        ("hire", {"optionOrder": ["gpt"]}, ["option order"]),
        ("change", {"confidence": 0.8}, ["confidence recomputed"]),
        ("change", {"decidedBy": "code", "confidence": 1}, ["judge"]),
        ("application", {"answer": "adopt"}, ["form"]),
        ("code", {"answer": "adopt"}, ["confidence recomputed"]),
        ("degraded", {"answer": "refund", "confidence": 0.2}, ["confidence recomputed"]),
        ("ruling", {"panel": {"rule": "median", "rules": {"median": 0.9}}}, ["panel"]),
        ("ruling", {"panel": {"rule": "median", "degraded": {"bar": 0.1, "missing": ["x"]}}}, ["panel"]),
        ("ruling", {"panel": {"rule": "highest"}}, ["confidence recomputed"]),
    ],
)
def test_a_record_that_contradicts_itself_fails_with_no_hash_at_hand(name, fields, failures):
    assert named("fail", altered(name, **fields)) == failures


@pytest.mark.parametrize(
    ("panel", "answer", "confidence"),
    [
        (None, "pay", 0.6),
        ({"rule": "lower-of", "judges": [judge(0.3)]}, "refund", 0.7),
        ({"rule": "majority", "judges": [judge(0.3), judge(0.9)]}, "pay", 0.6),
        ({"rule": "median", "judges": [judge(0.3)]}, "pay", 0.6),
        ({"rule": "median", "judges": [judge(0.3), judge(0.9)]}, "pay", 0.7),
        ({"rule": "weighted", "judges": [judge(0.3)], "weights": [0.5, 0.3, 0.2]}, "pay", 0.64),
        (
            {
                "rule": "weighted",
                "judges": [judge(1)],
                "weights": [1, 1, 5, 2],
                "rules": {"weighted": 0.85},
                "degraded": {"bar": 0.9, "missing": ["third"]},
            },
            "refund",
            0.15,
        ),
    ],
)
def test_each_panel_rule_is_recomputed_to_one_basis_point(panel, answer, confidence):
    def failures(off):
        return named(
            "fail",
            altered("ruling", second=judge(0.6), panel=panel, answer=answer, confidence=confidence + off),
        )

    assert (failures(0), failures(0.0001), failures(0.0002)) == ([], [], ["confidence recomputed"])


def test_a_panel_decides_without_jev_and_says_so():
    panel = {"rule": "weighted", "judges": [judge(1)], "weights": [8, 1, 3], "degraded": {"missing": ["jev"]}}
    payload = altered("ruling", probabilities={}, second=judge(0.8), panel=panel, confidence=0.95)
    assert named("fail", payload) == []
    assert "options" in named("skip", payload)


def test_a_grade_with_no_pass_level_needs_its_brief_to_say_which_levels_are_paid():
    early = altered("grade", without="passFrom")
    assert "confidence recomputed" in named("skip", early)
    assert "confidence recomputed" in named("pass", early, brief=BRIEF)
    assert "confidence recomputed" in named("fail", early, brief=replace(BRIEF, pass_index=0))


def test_an_early_grades_confidence_is_not_recomputed_unless_we_wrote_it():
    early = altered("grade", without="scoreConfidence", confidence=0.4)
    assert (named("fail", early), "confidence recomputed" in named("skip", early)) == ([], True)
    assert (
        named("fail", early, ours=True)
        == named("fail", early, outside_work=True)
        == ["confidence recomputed"]
    )


@pytest.mark.parametrize(
    ("answer", "confidence", "failures"),
    [("pay", 0.5, []), ("refund", 0.51, []), ("refund", 0.5, ["confidence recomputed"])],
)
def test_a_ruling_on_tested_work_follows_the_top_option_or_the_probability_of_paying(
    answer, confidence, failures
):
    fields = {"probabilities": {"pay": 0.5, "refund": 0.51}, "jevPaid": 0.5, "shape": "passed"}
    assert named("fail", altered("ruling", answer=answer, confidence=confidence, **fields)) == failures


def test_a_panel_with_no_probabilities_from_jev_skips_the_options():
    payload = altered("ruling", probabilities={}, second=judge(0.8), panel={"rule": "median"})
    assert (named("fail", payload), "options" in named("skip", payload)) == ([], True)


@pytest.mark.parametrize(
    "payload",
    [OURS["grade"].payload.replace(b"How well", b"How far"), altered("grade", question="Is it long?")],
    ids=["asked", "stated"],
)
def test_other_wording_is_a_note_on_anothers_record_and_a_failure_on_ours(payload):
    assert (named("note", payload), named("fail", payload)) == (["wording"], [])
    assert named("fail", payload, ours=True) == ["wording"]


def test_a_failure_outranks_an_outage_which_outranks_withholding():
    ladder = [
        Check("x", status, "")
        for status in (CheckStatus.NOTE, CheckStatus.WITHHELD, CheckStatus.UNAVAILABLE, CheckStatus.FAIL)
    ]
    assert [verdict_of(ladder[:n]) for n in range(1, 5)] == ["match", "withheld", "unverified", "mismatch"]


def test_the_working_shows_each_step_with_its_arithmetic():
    steps = derive_confidence(read_record(OURS["rejection"].payload)).steps
    assert [(step.arithmetic, step.value) for step in steps] == [("20% + 17%", "37%"), ("100% - 37%", "63%")]


JUNK = {
    "larger than 4 MB": b" " * MAX_RECORD_BYTES + b"{}",
    "nested too deeply": b'{"a":' + b"[" * 40 + b"]" * 40 + b"}",
    "too deeply": b"[" * 40_000,
    "more than 50,000 values": b'{"a":[' + b"[]," * 1_000_000 + b"[]]}",
    "not UTF-8": b"\xff\xfe",
    "not JSON": b'"' + b'\\",' * 100_000,
    "not a JSON object": b"[]",
    "names a field twice": b'{"a":1,"a":2}',
    "a number that JSON cannot": b'{"a":' + b"9" * 5_000 + b"}",
}


@pytest.mark.parametrize("cause", JUNK)
def test_junk_is_a_failed_check_that_names_its_cause(cause):
    (check,) = verify_record(JUNK[cause]).checks
    assert check.status == "fail"
    assert cause in check.sentence


def test_punctuation_inside_the_work_does_not_count_as_values():
    assert verify_record(record_of(a_grade(result='[",{' * 25_000)).payload).verdict == "match"


@pytest.mark.slow
def test_no_mangled_record_raises_or_yields_text_that_cannot_be_printed():
    chance = random.Random(7)
    junk = [
        None,
        True,
        0,
        1,
        -1,
        0.5,
        1e308,
        2**70,
        "",
        "\ud800",
        "failed",
        "weighted",
        "code",
        "hire",
        [],
        {},
        [0, 0],
        [[]],
        {"\udc00": 1},
    ]
    payloads = [*(built.payload for built in OURS.values()), *(payload for payload, _ in live_records())]
    for _ in range(1_500):
        fields = json.loads(chance.choice(payloads))
        for _ in range(chance.randint(1, 3)):
            parent, key = chance.choice(list(places(fields)))
            parent[key] = json.loads(json.dumps(chance.choice(junk)))
        payload = json.dumps(fields).encode()
        verification = verify_record(payload, may_be_withheld=True, brief=chance.choice([None, BRIEF]))
        record = read_record(payload)
        working = derive_confidence(record)
        shown = [
            verification.as_json(),
            record.fields,
            record.state,
            [s.text for s in working.steps] if working else [],
        ]
        assert json.dumps(shown, ensure_ascii=False).encode()
        assert read_record(withheld_view(payload)).result.startswith("[withheld")
