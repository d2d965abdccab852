import json
import random

import pytest
from eth_abi import encode

from governance.chain.abi import INTERFACES
from governance.chain.calls import Undecodable
from governance.constitution.catalogue import SETTERS
from governance.constitution.decoding import call_from_state, decode_call
from tests.support.settings_calls import CONTRACTS, ROUTER, STRANGER, setting

BOARD = CONTRACTS.board.address
ALLOW = setting("setWorkerAllowed", allowed=True).data


def test_numbers_take_the_forms_that_brainchain_gives_them():
    assert setting("setParameters").as_state() == {
        "target": "0x0eDd6c7dC362BC8ee4601A09d72eB7c651FcD88f",
        "function": "setParameters",
        "args": [6000, "172800", 5, "2000000", "10000000"],
    }


def test_a_struct_is_an_object_and_an_address_is_checksummed():
    assert setting("setAppealConfig").as_state()["args"] == [{"window": "86400", "bondBps": 2500}]
    data = bytes.fromhex("a9059cbb") + encode(["address", "uint256"], [ROUTER, 2**256 - 1])
    assert decode_call(CONTRACTS, CONTRACTS.executor.address, data).as_state()["args"] == [
        ROUTER,
        str(2**256 - 1),
    ]


@pytest.mark.parametrize(
    ("target", "data"),
    [
        pytest.param(BOARD, ALLOW + b"\0", id="a trailing byte"),
        pytest.param(BOARD, ALLOW + bytes(32), id="a trailing word"),
        pytest.param(BOARD, ALLOW[:-1], id="a byte short"),
        pytest.param(BOARD, ALLOW[:-1] + b"\2", id="a bool of 2"),
        pytest.param(BOARD, ALLOW[:4] + b"\1" + ALLOW[5:], id="dirty address padding"),
        pytest.param(BOARD, ALLOW[:3], id="less than a selector"),
        pytest.param(BOARD, b"", id="nothing"),
        pytest.param(CONTRACTS.executor.address, ALLOW, id="the wrong contract"),
        pytest.param(STRANGER, ALLOW, id="no contract of the set"),
        pytest.param(CONTRACTS.brain_token.address, setting("transfer").data, id="a token's transfer"),
        pytest.param(CONTRACTS.gate.address, CONTRACTS.gate.call("veto", 1, b"\xff").data, id="not UTF-8"),
    ],
)
def test_a_call_that_is_not_an_exact_encoding_is_unknown(target, data):
    call = decode_call(CONTRACTS, target, data)
    shown = call.as_state()
    assert call.setter is None
    assert shown | {"target": shown["target"].lower()} == {
        "target": target.lower(),
        "function": "unknown",
        "selector": "0x" + data[:4].hex(),
        "data": "0x" + data.hex(),
    }
    assert call_from_state(shown) == call


def test_a_namesake_on_another_contract_decodes_but_is_no_setter():
    staking = CONTRACTS.staking.call("setConfig", 1, 2, 3)
    call = decode_call(CONTRACTS, staking.to, staking.data)
    assert (call.name, call.setter) == ("setConfig", None)
    assert call_from_state(call.as_state()) == call


def test_the_catalogue_lists_each_setters_arguments_in_order():
    for name, setter in SETTERS.items():
        assert list(setting(name).values) == [field.name for field in setter.fields]


def random_value(chance, param):
    if param.fields:
        return [random_value(chance, field) for field in param.fields]
    if param.type.startswith("uint"):
        most = 2 ** int(param.type[4:]) - 1
        return chance.choice([0, most, chance.randint(0, most)])
    return {
        "bool": chance.random() < 0.5,
        "address": "0x" + chance.randbytes(20).hex(),
        "bytes4": chance.randbytes(4),
        "bytes32": chance.randbytes(32),
        "bytes": chance.randbytes(chance.randrange(70)),
        "string": "é\0😀" * chance.randrange(9),
    }[param.type]


def test_what_jev_is_shown_always_stands_for_exactly_the_bytes_proposed():
    chance = random.Random(2026)
    functions = [(at, f) for at, name in CONTRACTS.names.items() for f in INTERFACES[name].functions.values()]
    for target, function in functions * 4:
        values = [random_value(chance, param) for param in function.inputs]
        data = CONTRACTS.contract(function.contract).call(function.name, *values).data
        assert decode_call(CONTRACTS, target, data).name == function.name
        at = chance.randrange(len(data))
        for proposed in (data, data[:at], data[:at] + chance.randbytes(1) + data[at + 1 :], data + data[at:]):
            shown = json.loads(json.dumps(decode_call(CONTRACTS, target, proposed).as_state()))
            for call in (call_from_state(shown, CONTRACTS), call_from_state(shown)):
                assert (call.target, call.data) == (target, proposed)


@pytest.mark.parametrize(
    "damage",
    [
        {"target": "0x12"},
        {"target": CONTRACTS.executor.address},
        {"function": "steal"},
        {"function": "unknown"},
        {"args": None},
        {"args": [300]},
        {"args": [2**16, ROUTER]},
        {"args": [-1, ROUTER]},
        {"args": [True, ROUTER]},
        {"args": [3.5, ROUTER]},
        {"args": [300, 7]},
    ],
)
def test_a_shown_call_that_stands_for_no_calldata_is_refused(damage):
    with pytest.raises(Undecodable):
        call_from_state(setting("setFee").as_state() | damage, CONTRACTS)
