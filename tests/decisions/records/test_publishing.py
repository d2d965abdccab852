import json

import pytest

from decisions.documents.evidence import Evidence, Execution
from decisions.records.publishing import MARKER, withheld_view
from decisions.records.reader import read_record
from decisions.records.verification import verify_record
from tests.support.records import a_grade, a_ruling, record_of

RUN = Evidence(Execution("failed", "SECRET", "SECRET", "failed"), checks="failed")


@pytest.mark.parametrize(
    "question", [a_grade(RUN, result="SECRET", reference="SECRET"), a_ruling(RUN, result="SECRET")]
)
def test_the_view_keeps_the_runs_outcome_and_none_of_the_work(question):
    view = withheld_view(record_of(question).payload)
    assert b"SECRET" not in view
    record = read_record(view)
    run = {"language": "python", "outcome": "failed", "checks": "failed", "output": MARKER, "error": MARKER}
    assert (record.result, record.state["execution"], record.brief) == (MARKER, run, "Sum\n\nAdd 2 and 2.")


def test_a_field_that_is_not_on_the_list_is_never_shown():
    fields = json.loads(record_of(a_grade()).payload)
    fields |= {"reason": "SECRET", "second": {"response": "SECRET"}, "quotes": [{"text": "SECRET"}]}
    fields["request"] |= {
        "state": '{"data":"SECRET","task":{"notes":"SECRET"},"execution":"SECRET"}',
        "x": "SECRET",
    }
    assert b"SECRET" not in withheld_view(json.dumps(fields).encode())
    assert b"SECRET" not in withheld_view(b"SECRET") + withheld_view(b'{"request":{"state":"SECRET"}}')


def test_a_withheld_record_is_believed_only_when_the_work_is_private():
    built = record_of(a_grade())
    view, hashes = (
        withheld_view(built.payload),
        {"payload_hash": built.payload_hash, "input_hash": built.input_hash},
    )
    assert verify_record(view, **hashes, may_be_withheld=True, ours=True).verdict == "withheld"
    assert verify_record(view, **hashes).verdict == "mismatch"


def test_a_withheld_records_arithmetic_is_still_checked():
    view = withheld_view(record_of(a_grade()).payload).replace(b'"confidence":0.95', b'"confidence":0.99')
    assert verify_record(view, may_be_withheld=True).verdict == "mismatch"


def test_work_that_is_the_marker_itself_is_not_withheld():
    built = record_of(a_grade(result=MARKER))
    assert (
        verify_record(built.payload, payload_hash=built.payload_hash, may_be_withheld=True).verdict == "match"
    )
