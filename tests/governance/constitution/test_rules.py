from dataclasses import fields, replace

import pytest

from governance.chain.network import NetworkError, load_network
from governance.constitution.floors import PRESETS, Floors
from governance.constitution.rules import constitution, hash_of_rules

# Records carry these rules. To change the wording, add a preset and leave these as they are.
PUBLISHED = {
    "ours": "0xac88ead13fc59e7a6ea1ed5bdade7ee13a2631810890fc791a7b5e6553525580",
    "ours-test": "0x1fc836ad6287003a81ede136a8778441724f9ed4621469bdfde192014c0060b3",
    "brainchain": "0x69e957b8252a920871c7100f59fc88e797a712dee3f5bcc9e2955f28144f8f82",
    "brainchain-test": "0xb1b613cd7b40c2fb4cdae0af209aa89d0f1f6c29b342ce39eea7d09c500d8d6f",
}


def test_a_version_never_changes_once_used():
    assert {name: constitution(floors).hash for name, floors in PRESETS.items()} == PUBLISHED


def test_a_version_is_recognised_from_a_request():
    state = constitution(PRESETS["ours"]).as_state(3)
    assert (state["version"], hash_of_rules(state["rules"])) == (3, PUBLISHED["ours"])


@pytest.mark.parametrize("name", [field.name for field in fields(Floors)])
def test_every_floor_is_stated_in_the_rules(name):
    assert "4321" in " ".join(constitution(replace(PRESETS["ours"], **{name: 4321})).texts)


def test_a_network_file_names_a_preset_and_may_override_it():
    assert Floors.from_mapping(load_network("mainnet").floors).min_timelock == 86_400
    assert Floors.from_mapping(load_network("testnet").floors).min_timelock == 3_600
    floors = Floors.from_mapping({"preset": "ours-test", "maxFeeBps": 400, "maxTransfer": None})
    assert floors == replace(PRESETS["ours-test"], max_fee_bps=400, max_transfer=None)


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
        Floors.from_mapping(written)
