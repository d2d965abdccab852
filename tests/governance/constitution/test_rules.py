import pytest

from governance.chain.network import NetworkError, load_network
from governance.constitution.floors import BOUNDABLE
from governance.constitution.presets import PRESETS, preset_rules, rules_in_file
from governance.constitution.rules import read_back
from governance.constitution.text import DEFAULT, parse

# Records carry these rules. To change the wording, add a preset and leave these as they are.
PUBLISHED = {
    "ours": "0xac88ead13fc59e7a6ea1ed5bdade7ee13a2631810890fc791a7b5e6553525580",
    "ours-test": "0x1fc836ad6287003a81ede136a8778441724f9ed4621469bdfde192014c0060b3",
    "brainchain": "0x69e957b8252a920871c7100f59fc88e797a712dee3f5bcc9e2955f28144f8f82",
    "brainchain-test": "0xb1b613cd7b40c2fb4cdae0af209aa89d0f1f6c29b342ce39eea7d09c500d8d6f",
}


def test_a_version_never_changes_once_used():
    assert {name: preset_rules({"preset": name}).hash for name in PRESETS} == PUBLISHED


def test_a_text_always_gives_the_same_rules():
    """A verifier writes them again from the text on chain."""
    text = '[[rule]]\ntext = "Be fair."\nfee = { max = "4%" }\n[payees]\nFund = "0x' + "ab" * 20 + '"'
    assert parse(text).hash == "0xdc4e599de14f60553dfd8f8046d7c94dd2f60314ff73761b6e6d87de49d9c3f8"


@pytest.mark.parametrize("name", PRESETS["ours"])
def test_every_floor_is_stated_in_the_rules(name):
    assert "4321" in " ".join(preset_rules({name: 4321}).texts)


def test_floors_and_payees_are_read_back_from_the_rules_of_a_request():
    named = f'{DEFAULT}"Audits (and more)" = "0x{"ab" * 20}"\nFund = "0x{"cd" * 20}"'
    for book in (preset_rules({"maxTransfer": 10**12 + 1}), parse(DEFAULT), parse(named)):
        found = read_back(tuple(book.texts))
        assert (found.floors, found.texts) == (book.floors, book.texts)
    assert read_back(("Keep fees low.",)).floors.bounds == ()


def test_a_network_file_names_a_preset_and_may_override_it():
    timelock, fee, transfer = (BOUNDABLE[name] for name in ("timelock", "fee", "transfer"))
    assert rules_in_file(load_network("mainnet")).floors.describe(timelock) == "at least 1 day"
    assert rules_in_file(load_network("testnet")).floors.describe(timelock) == "at least 1 hour"
    floors = preset_rules({"preset": "ours-test", "maxFeeBps": 400, "maxTransfer": None}).floors
    assert list(map(floors.describe, (timelock, fee, transfer))) == ["at least 1 hour", "at most 4%", ""]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"preset": "lenient"}, "no preset 'lenient'"),
        ({"maxFee": 400}, "no floor 'maxFee'"),
        ({"maxFeeBps": 4.5}, "whole number"),
        ({"maxFeeBps": True}, "whole number"),
        ({"maxFeeBps": -1}, "whole number"),
    ],
)
def test_a_mistake_in_the_floors_is_refused_by_name(written, cause):
    with pytest.raises(NetworkError, match=cause):
        preset_rules(written)
