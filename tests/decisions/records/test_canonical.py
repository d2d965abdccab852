import json

import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from decisions.canonical import canonical, canonical_text, parse_record
from tests.support.records import a_grade, record_of
from tests.support.shared import shared_path

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(1 - 2**53, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
)
TEXT = st.text('a"\\/\x00\x1f\x7f\n\u2028é\ufb33😀', max_size=4)
VALUES = st.recursive(
    SCALARS | TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=10
)


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=["too_slow"])
@given(VALUES)
def test_the_bytes_are_those_of_rfc_8785_and_survive_being_read(value):
    written = canonical({"value": value})
    assert written == rfc8785.dumps({"value": value}) == canonical(parse_record(written))


def test_numbers_and_emoji_keys_are_written_as_javascript_writes_them():
    assert canonical({"\ufb33": 1.0, "😀": 1e-7}).decode() == '{"😀":1e-7,"\ufb33":1}'


def test_a_lone_surrogate_is_hashed_as_its_escape_and_never_sent():
    assert canonical("\ud800") == b'"\\ud800"'
    assert canonical_text("\ud800") == '"\ufffd"'


def test_live_records_are_reproduced_to_the_byte():
    for entry in json.loads(shared_path("data/records/index.json").read_text()):
        payload = shared_path(f"data/records/{entry['file']}").read_bytes()
        assert canonical(json.loads(payload)) == payload


def test_the_input_hash_covers_the_questions_and_the_state_and_not_the_model():
    from eth_hash.auto import keccak

    built = record_of(a_grade())
    request = json.loads(built.payload)["request"]
    assert list(request) == ["questions", "state"]
    assert built.input_hash == "0x" + keccak(rfc8785.dumps(request)).hex()
