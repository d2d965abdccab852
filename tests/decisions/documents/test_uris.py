import contextlib
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decisions.documents import data_uri
from decisions.documents.data_uri import DataUriError
from decisions.documents.proposal import ApplicationText, ProposalText, TextError

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
pieces = st.sampled_from(
    ["application/json", ";base64", ",", "%", "%ff", "e30", "=", "\0", "\ud800", "é", " "]
)


@seeded
@given(st.binary(max_size=40))
def test_any_bytes_survive_either_encoding_up_to_the_limit(raw):
    for uri in (data_uri.encode(raw), f"DATA:text/plain;charset=utf-8,{quote(raw)}"):
        assert data_uri.decode(uri, len(raw)) == raw
        with pytest.raises(DataUriError, match="more than"):
            data_uri.decode(uri, len(raw) - 1)


@seeded
@given(st.lists(pieces).map("".join))
def test_any_text_gives_bytes_within_the_limit_or_a_data_uri_error(rest):
    with contextlib.suppress(DataUriError):
        assert len(data_uri.decode(f"data:{rest}", 8)) <= 8
    assert ProposalText.from_uri(f"data:{rest}") == ProposalText()


@pytest.mark.parametrize(
    "uri", ["https://example.org/a,b", "data:text/plain", "data:;base64,e", "data:;base64,e3*0"]
)
def test_a_malformed_uri_is_refused(uri):
    with pytest.raises(DataUriError):
        data_uri.decode(uri, 100)


@pytest.mark.parametrize(
    "text", [ProposalText("Fee", "Lower 😀\nis fairer", "3%"), ApplicationText("A", "B")]
)
def test_a_text_reads_back_from_its_uri(text):
    assert type(text).from_uri(text.to_uri()) == text


def test_long_values_are_cut_and_other_types_are_empty():
    fields = {"title": "\ud800" + "😀" * 60, "rationale": 5, "current": "x" * 301}
    text = ProposalText.from_uri(data_uri.encode(json.dumps(fields).encode()))
    assert text == ProposalText("\ufffd" + "😀" * 59, "", "x" * 300, "")


@pytest.mark.parametrize("raw", [b"[]", b"\xff", pytest.param(b"[" * 100_000, id="nested")])
def test_anything_but_the_json_data_uri_is_an_empty_text(raw):
    assert ApplicationText.from_uri(data_uri.encode(raw)) == ApplicationText()
    assert ApplicationText.from_uri(data_uri.encode(b'{"name": "A"}', "text/plain")) == ApplicationText()


@pytest.mark.parametrize(("name", "cause"), [(" ", "required"), ("x" * 61, "60"), ("a\u202eb", r"U\+202E")])
def test_a_text_that_breaks_a_rule_is_not_posted(name, cause):
    with pytest.raises(TextError, match=cause):
        ApplicationText(name, "About").to_uri()
