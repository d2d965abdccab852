import json
import random
import re
from pathlib import Path

import pytest
from eth_abi import encode
from eth_utils.abi import abi_to_signature
from web3 import Web3

from governance.chain import abi, reverts
from governance.chain.abi import INTERFACES
from governance.chain.calls import decode_values, encode_values
from governance.chain.logs import decode_event
from governance.chain.reverts import Revert
from tests.support.shared import shared_path

EVENTS = [event for interface in INTERFACES.values() for event in interface.events.values()]
ERRORS = {error.name: error for interface in INTERFACES.values() for error in interface.errors.values()}


def sample(param, rng):
    if param.fields:
        return [sample(field, rng) for field in param.fields]
    if param.type.startswith("uint"):
        return rng.getrandbits(int(param.type[4:]))
    if param.type == "address":
        return "0x" + rng.randbytes(20).hex()
    sizes = {"bytes32": 32, "bytes4": 4}
    return (
        rng.random() < 0.5
        if param.type == "bool"
        else rng.randbytes(sizes.get(param.type, rng.randrange(70)))
    )


def test_every_event_decodes_as_eth_abi_decodes_it():
    rng = random.Random(1)
    for event in EVENTS * 5:
        values = {param: sample(param, rng) for param in event.inputs}
        plain = [param for param in event.inputs if not param.indexed]
        topics = [
            "0x" + encode_values([param], [values[param]]).hex() for param in event.inputs if param.indexed
        ]
        data = "0x" + encode_values(plain, [values[param] for param in plain]).hex()
        expected = decode_values(event.inputs, encode_values(event.inputs, list(values.values())))
        names = [param.name for param in event.inputs]
        assert decode_event(event.contract, [event.topic, *topics], data) == (
            event.name,
            dict(zip(names, expected, strict=True)),
        )


def test_a_log_of_the_wrong_shape_is_an_unknown_event():
    posted = INTERFACES["TaskBoard"].event("Posted")
    assert decode_event("TaskBoard", [posted.topic], "0x") == ("", {})
    assert decode_event("TaskBoard", [posted.topic] * 3, "0x" + "ff" * 128) == ("", {})
    assert decode_event("TaskBoard", [], "0x") == ("", {})


def test_the_interface_lists_everything_that_brainchain_publishes():
    published = re.findall(
        r"^(?:write|view|event) +(\w+)\(", shared_path("brainchain/abi.txt").read_text(), re.M
    )
    ours = [
        member.name
        for each in INTERFACES.values()
        for member in (*each.functions.values(), *each.events.values())
    ]
    assert all(ours.count(name) >= published.count(name) for name in published)
    assert len(published) > 150


@pytest.mark.parametrize("error", ERRORS.values(), ids=list(ERRORS))
def test_every_error_becomes_a_sentence(error):
    arguments = encode_values(error.inputs, [b"" if param.type == "bytes" else 7 for param in error.inputs])
    revert = Revert(bytes.fromhex(error.selector[2:]) + arguments)
    assert (revert.name, revert.sentence[-1]) == (error.name, ".")


def test_a_failed_change_names_the_failure_inside_it():
    inner = bytes.fromhex(ERRORS["BadFee"].selector[2:])
    revert = Revert(bytes.fromhex(ERRORS["CallFailed"].selector[2:]) + encode(["bytes"], [inner]))
    assert revert.sentence.endswith(reverts.Revert(inner).sentence)


@pytest.mark.parametrize("contract", INTERFACES)
def test_web3_reads_each_abi_file_as_we_do(contract):
    entries = json.loads(Path(abi.__file__).with_name("abis").joinpath(f"{contract}.json").read_text())
    functions = Web3().eth.contract(abi=entries).all_functions()
    ours = INTERFACES[contract].functions.values()
    assert {abi_to_signature(each.abi) for each in functions} == {each.signature for each in ours}


def test_release_3_5_has_the_attestation_functions_and_views_and_no_payouts():
    log, board = (
        {each.signature: each.is_view for each in abi.functions_of_3_5(name)} for name in (abi.LOG, abi.BOARD)
    )
    assert (log["allowApp(bytes32,bool)"], log["attestations()"], board["MAX_WINDOW()"]) == (
        False,
        True,
        True,
    )
    assert "setPayouts(address,address)" not in board
