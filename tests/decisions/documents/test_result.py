import pytest

from decisions.documents import result
from decisions.keccak import keccak_hex


def test_only_a_text_that_is_wholly_hex_has_a_second_hash():
    assert result.accepted_hashes("0xAb01") == (keccak_hex(b"0xAb01"), keccak_hex(b"\xab\x01"))
    assert result.accepted_hashes("0xab01\n") == (keccak_hex(b"0xab01\n"),)


def test_the_upload_message_is_five_lines_in_lower_case():
    message = result.upload_message(4663, "0xAB", 7, "0xCD")
    assert message == "BrainChain result v2\nchain 4663\nboard 0xab\ntask 7\nhash 0xcd"


def test_the_limit_counts_bytes():
    assert len(result.encode("é" * 50_000)) == 100_000
    with pytest.raises(result.ResultTooLarge):
        result.encode("é" * 50_001)


@pytest.mark.parametrize("text", ["", "\ud800"])
def test_an_empty_or_malformed_text_is_no_result(text):
    with pytest.raises(result.ResultError):
        result.encode(text)


def test_an_indented_fence_in_a_docstring_is_part_of_the_code():
    code = 'def f():\n    """\n    ```\n    f()\n    ```\n    """\n'
    assert result.python_code(f"```py\n{code}```\n```js\nf()\n```") == code
