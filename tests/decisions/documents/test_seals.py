import hashlib
import json

import pytest

from decisions.documents import answer_key
from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence, KeyMatch
from decisions.documents.seals import KeySeal, SealError, seal_key, seal_tests, sha256
from decisions.questions.work import grade_question, ruling_question
from tests.support.shared import shared_path

HASH = "ab" * 32
ANSWER = '{"city": "New York", "items": [{"total": 18.5, "count": 1}]}'


def brief_with(block):
    return Brief("T", f"Do it.\n\n{block}", ("Good", "Bad"), 0)


def test_the_same_tests_never_have_the_same_hash():
    first, second = seal_tests("assert f()", "python"), seal_tests("assert f()", "python")
    seal = brief_with(first.block).tests_seal
    assert seal.sha256 == hashlib.sha256(first.text.encode()).hexdigest()
    assert seal.open(first.text) == "assert f()"
    with pytest.raises(SealError, match="differs"):
        seal.open(second.text)


@pytest.mark.parametrize(
    "fields",
    [
        {"sha256": f"0x{HASH}", "match": "exact"},
        {"sha256": HASH},
        {"sha256": HASH, "match": "exact", "tolerance": 1},
        {"sha256": HASH, "match": "fields", "tolerance": -1},
        {"sha256": HASH, "match": "fields", "tolerance": {"a": True}},
        {"sha256": HASH, "match": "fields", "note": ""},
    ],
)
def test_a_malformed_first_block_seals_nothing(fields):
    assert brief_with(f"```answer key\n{json.dumps(fields)}\n```\n{seal_key('1').block}").key_seal is None


def test_a_seal_is_read_in_any_case():
    block = f'```Answer Key\n{{"sha256": "{HASH.upper()}", "match": "exact"}}\n```'
    assert brief_with(block).key_seal == KeySeal(HASH, "exact")


@pytest.mark.parametrize(
    "text", ['{"salt": "SECRET", "answer": 1}', f'{{"salt": "{"SECRET" * 6}"}}', "SECRET"]
)
def test_a_sealed_text_that_is_malformed_is_refused_without_being_quoted(text):
    with pytest.raises(SealError) as caught:
        KeySeal(sha256(text), "exact").open(text)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    ("match", "tolerance", "text", "level"),
    [
        (
            "exact",
            None,
            '```json\n{"items": [{"count": 1.0, "total": 18.50}], "city": "New York"}\n```',
            "exact",
        ),
        ("exact", None, ANSWER.lower(), "none"),
        ("exact", None, f"Here:\n```json\n{ANSWER}\n```", "none"),
        ("fields", None, ANSWER, "exact"),
        ("fields", None, ANSWER.replace("New York", " new  YORK"), "tolerance"),
        ("fields", {"total": 0.01}, ANSWER.replace("18.5", "18.51"), "tolerance"),
        ("fields", {"total": 0.01}, ANSWER.replace("18.5", "18.52"), "none"),
        ("fields", {"total": 1}, ANSWER.replace(": 1}", ": 2}"), "none"),
        ("fields", 1, ANSWER.replace(": 1}", ": 2}"), "tolerance"),
        ("fields", 1, ANSWER.replace(": 1}", ": true}"), "none"),
        ("fields", 1, ANSWER.replace(": 1}", ': 1, "more": 1}'), "none"),
    ],
)
def test_a_result_is_compared_with_a_sealed_key(match, tolerance, text, level):
    sealed = seal_key(ANSWER, match, tolerance)
    seal = brief_with(sealed.block).key_seal
    assert answer_key.level(seal, seal.open(sealed.text), text) == level


@pytest.mark.parametrize(("name", "level"), [("exact", "exact"), ("fields-ruling-missed", "none")])
def test_brainchains_own_requests_with_a_key_are_reproduced(name, level):
    fixture = json.loads(shared_path(f"data/fixtures/fixture-sealed-{name}.json").read_text())
    brief, record = Brief.parse(json.dumps(fixture["brief"]).encode()), fixture["record"]
    text, seal = json.loads(record["request"]["state"])["result"], brief.key_seal
    evidence = Evidence(key=record["key"], key_match=KeyMatch(level, seal.match, seal.sha256))
    if record["kind"] == "grade":
        question = grade_question(brief, text, evidence)
    else:
        question = ruling_question(brief, text, evidence, by_poster=True, accepted=True)
    assert question.request.input_hash == fixture["chain"]["inputHash"]


@pytest.mark.parametrize(
    ("key", "text", "same"),
    [
        ('{"a": 1, "b": [2.5]}', 'Here it is:\r\n```json\r\n{"b":[2.50],\r\n"a":1.0}\r\n```', True),
        ("one two\nthree", "\ufeff one  two\r\nthree\n", True),
        ('{"a": 1}', '{"a": true}', False),
        ('{"a": 1}', '{"a": 2, "a": 1}', False),
        ('{"a": 1}', '```\n{"a": 1}\n```\nor\n```\n{"a": 2}\n```', False),
        ("[1, 2]", "[2, 1]", False),
        ("[1]", "[1e99999999999999999999]", False),
    ],
)
def test_a_house_key_forgives_only_formatting(key, text, same):
    assert answer_key.matches(key, text) is same
