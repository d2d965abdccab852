import contextlib
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decisions.documents.brief import Brief, BriefError
from decisions.documents.fences import fenced, fences

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
FIELDS = {"title": "T", "brief": "B", "levels": ["Good", "Bad"], "passIndex": 0}
BRIEF = Brief("T", "B", ("Good", "Bad"), 0)
awkward = st.text(st.sampled_from('a \n\0`~"\\é😀\ud800\udfff\u202e'), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | awkward, st.lists, max_leaves=4
)


def raw(**changes):
    return json.dumps(FIELDS | changes).encode()


def test_other_keys_a_byte_order_mark_and_a_whole_float_are_accepted():
    assert Brief.parse(b"\xef\xbb\xbf" + raw(extra=[1], passIndex=0.0)) == BRIEF


def test_nul_is_kept_and_a_lone_surrogate_is_replaced():
    assert Brief.parse(raw(title="a\0\ud800")).title == "a\0\ufffd"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xff\xfe", "not UTF-8"),
        (b"{", "not JSON"),
        (b"[]", "not a JSON object"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="nested"),
        pytest.param(b" " * (256 * 1024 + 1), "256 KiB", id="large"),
        pytest.param(b"9" * 100_000, "number", id="long number"),
        (raw(title=None), "title"),
        (raw(levels=["One"]), "2 to 10"),
        (raw(levels=["One", 2]), "levels"),
        (raw(passIndex=True), "whole number"),
        (raw(passIndex=-1), "from 0 to 1"),
    ],
)
def test_an_unreadable_brief_names_the_cause(data, cause):
    with pytest.raises(BriefError, match=cause):
        Brief.parse(data)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"title": "😀" * 61}, "122 characters long; the limit is 120"),
        ({"text": " "}, "empty"),
        ({"text": "x" * 32_001}, "32,000"),
        ({"text": "€" * 22_000}, "64,000"),
        ({"levels": ("A", "A ")}, "the same"),
        ({"levels": ("A", "x" * 201)}, "Level 2"),
    ],
)
def test_what_we_post_keeps_to_the_stricter_limits(changes, cause):
    with pytest.raises(BriefError, match=cause) as caught:
        replace(BRIEF, **changes).encode()
    assert [caught.value.field] == list(changes)


@seeded
@given(
    st.dictionaries(st.sampled_from(list(FIELDS)), values, max_size=2),
    st.integers(0, 80),
    st.binary(max_size=2),
)
@pytest.mark.slow
def test_any_bytes_give_a_usable_brief_or_a_brief_error(changes, position, junk):
    data = raw(**changes)
    with contextlib.suppress(BriefError):
        brief = Brief.parse(data[:position] + junk + data[position:])
        assert "".join((brief.full_text, *brief.levels)).encode()
        assert 0 <= brief.pass_index < len(brief.levels)


@seeded
@given(awkward, awkward, st.lists(awkward, min_size=2, max_size=3))
def test_what_can_be_posted_reads_back_the_same(title, text, levels):
    brief = Brief(title, text, tuple(levels), 1)
    try:
        data = brief.encode()
    except BriefError:
        return
    assert Brief.parse(data) == brief


@pytest.mark.parametrize(
    "text",
    [
        "```python checks\nassert x\n```",
        "Intro\r\n``` Python  Checks \r\nassert x\r\n```\r\n",
        "1. Checks:\n   ~~~python checks\n   assert x\n   ~~~",
        "```python\nx = 1\n```\n```python checks\nassert x",
        "````text\n```python checks\nassert y\n```\n````\n```python checks\nassert x\n```",
    ],
)
def test_checks_are_found_however_the_fence_is_typed(text):
    brief = replace(BRIEF, text=text)
    assert (brief.python_checks, brief.json_schema) == ("assert x\n", None)


def test_each_kind_of_fence_is_read_apart():
    brief = replace(
        BRIEF, text="```json schema\n{}\n```\n```javascript checks\nf()\n```\n```answer key\n7\n```"
    )
    assert (brief.json_schema, brief.javascript_checks, brief.answer_key) == ("{}\n", "f()\n", "7\n")


@seeded
@given(st.text(st.sampled_from("a \n`~"), max_size=20))
def test_any_body_survives_being_fenced(body):
    assert [fence.body for fence in fences(fenced("text", body))] == [body.rstrip() + "\n"]
