import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from decisions.documents.brief import Brief
from decisions.documents.evidence import Execution
from decisions.questions.work import grade_question
from decisions.records.publishing import withheld_view
from decisions.sandbox.examine import examine
from tests.support.records import a_grade, record_of

BUILT = record_of(a_grade())


@pytest.fixture
def verify(tmp_path, capsys):
    def run(payload, *options):
        if payload is not None:
            (tmp_path / "record.json").write_bytes(payload)
        try:
            call_command("verify", "--file", str(tmp_path / "record.json"), *options)
        except CommandError as error:
            return error.returncode, capsys.readouterr().out
        return 0, capsys.readouterr().out

    return run


def test_each_check_is_printed_and_then_the_verdict(verify):
    code, output = verify(
        BUILT.payload, "--payload-hash", BUILT.payload_hash, "--input-hash", BUILT.input_hash
    )
    lines = output.splitlines()
    assert (code, lines[0].split()[:3], lines[-1]) == (0, ["pass", "record", "hash"], "verdict: match")


def test_a_mismatch_exits_with_one_and_still_prints_its_json(verify):
    code, output = verify(BUILT.payload, "--input-hash", BUILT.payload_hash, "--json")
    report = json.loads(output)
    assert (code, report["verdict"]) == (1, "mismatch")
    assert [check["name"] for check in report["checks"] if check["status"] == "fail"] == ["input hash"]


def test_a_copy_saved_by_an_editor_matches_a_hash_typed_in_capitals(verify):
    saved = (
        json.dumps(json.loads(BUILT.payload, parse_int=float), indent=2)
        .replace("\n", "\r\n")
        .encode("utf-8-sig")
    )
    assert verify(saved, "--payload-hash", f" {BUILT.payload_hash.upper()} ")[0] == 0


def test_a_missing_file_or_a_malformed_hash_is_bad_input(verify):
    assert verify(None) == verify(BUILT.payload, "--payload-hash", "0x12") == (2, "")


CHECKED = Brief("One", "Write f.\n\n```python checks\nassert f() == 1\n```", ("Good", "Bad"), 0)
RIGHT, WRONG = (
    f"```python\nimport os\nprint(os.urandom(8))\ndef f(): return {value}\n```" for value in (1, 2)
)


def graded(text, *, as_if=None, **changed):
    evidence = replace(examine(CHECKED, as_if or text), **changed)
    return record_of(grade_question(CHECKED, text, evidence)).payload


@pytest.mark.parametrize(
    ("payload", "status", "code"),
    [
        (lambda: graded(RIGHT), "pass", 0),
        (lambda: graded(WRONG), "pass", 0),
        (lambda: graded("```text\nNo code.\n```"), "pass", 0),
        (lambda: graded(WRONG, as_if=RIGHT), "fail", 1),
        (lambda: graded(RIGHT, as_if=WRONG), "fail", 1),
        (lambda: graded(RIGHT, as_if="```text\nNo code.\n```"), "note", 0),
        (lambda: graded(WRONG, as_if=RIGHT, sandbox=None), "note", 0),
        (lambda: graded(RIGHT, execution=Execution("timed out", checks="failed")), "unavailable", 1),
        (lambda: withheld_view(graded(WRONG)), "withheld", 0),
        (lambda: BUILT.payload, "skip", 0),
    ],
)
def test_a_rerun_finds_false_evidence_and_never_blames_another_sandbox(verify, payload, status, code):
    exit_code, output = verify(payload(), "--rerun", "--json")
    rerun = json.loads(output)["checks"][-1]
    assert (rerun["name"], rerun["status"], exit_code) == ("rerun", status, code)
