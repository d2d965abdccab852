import pytest

from decisions.redaction import hide_secrets


@pytest.mark.parametrize(
    ("url", "quoted"),
    [
        ("https://node.example/v2/0123456789abcdef", "0123456789abcdef"),
        ("https://node.example/?chain=1&key=c2VjcmV0LWtleQ==", "c2VjcmV0LWtleQ=="),
        ("https://node.example/?key=open%2Fsesame", "open/sesame"),
        ("postgres://me:correct-horse@db/portal", "correct-horse"),
        ("redis://:short@cache/0", ":short@"),
        ("https://[broken/0123456789", "https://[broken/0123456789"),
    ],
)
def test_a_key_is_hidden_when_it_is_quoted_apart_from_its_url(url, quoted):
    assert hide_secrets(f"bad key {quoted}!", [url]) == "bad key [hidden]!"


def test_hosts_short_paths_and_database_names_stay_readable():
    text = "node.example/rpc and brainchain_portal"
    assert (
        hide_secrets(text, ["https://node.example/rpc", "postgres://db/brainchain_portal", ""], [""]) == text
    )
