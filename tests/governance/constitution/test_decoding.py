import json
import random

import pytest
from eth_abi import encode

from decisions.keccak import keccak_hex
from governance.chain.abi import INTERFACES
from governance.chain.calls import Undecodable
from governance.constitution.catalogue import SETTERS
from governance.constitution.decoding import call_from_state, decode_call
from governance.constitution.presets import preset_rules
from governance.constitution.review import MISDIRECTED, read_live, review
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
    assert call.as_state()["function"] == "unknown"
    # As it stands in the records that the first release published.
    published = {"target": staking.to, "function": "setConfig", "args": ["1", "2", 3]}
    assert call_from_state(published, CONTRACTS) == call_from_state(published) == call


@pytest.mark.parametrize("target", [CONTRACTS.executor.address, CONTRACTS.brain_token.address, STRANGER])
def test_a_call_at_the_wrong_contract_is_shown_decoded_but_is_no_setter_and_breaches(target):
    call = decode_call(CONTRACTS, target, ALLOW)
    assert call.as_state()["function"] == "setWorkerAllowed"
    assert (call.name, call.setter, call.json_args, call.is_misdirected) == ("unknown", None, None, True)
    found = review(call, None, preset_rules({"preset": "brainchain"}).floors)
    assert (found.title.startswith("Make an unknown call"), found.keeps_floors) == (True, False)
    assert read_live(None, None, CONTRACTS, call) == MISDIRECTED
    # The second is as the first release published it.
    unknown = {"target": target, "function": "unknown", "data": "0x" + ALLOW.hex()}
    assert call_from_state(call.as_state(), CONTRACTS) == call_from_state(unknown, CONTRACTS) == call


@pytest.mark.parametrize(
    ("signature", "values", "args"),
    [
        ("allowImage(bytes32,bool)", [bytes(32), True], ["0x" + "00" * 32, True]),
        ("attestBrain(bytes)", [b"\1"], ["0x01"]),
        ("setTcbEvaluationNumber(uint32)", [7], [7]),
        ("latestOf(bytes32,uint8)", [bytes(32), 2], ["0x" + "00" * 32, 2]),
        ("MAX_FEE_BPS()", [], []),
        ("setPayouts(address,address)", [ROUTER, ROUTER], None),
    ],
)
def test_the_functions_of_release_3_5_are_shown_decoded_and_no_others(signature, values, args):
    name, _, types = signature[:-1].partition("(")
    data = bytes.fromhex(keccak_hex(signature.encode())[2:10]) + encode(
        types.split(",") if types else [], values
    )
    shown = decode_call(CONTRACTS, BOARD, data).as_state()
    assert (shown["function"], shown.get("args")) == ("unknown" if args is None else name, args)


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
        at, target = chance.randrange(len(data)), chance.choice([target, *CONTRACTS.names])
        for proposed in (data, data[:at], data[:at] + chance.randbytes(1) + data[at + 1 :], data + data[at:]):
            shown = json.loads(json.dumps(decode_call(CONTRACTS, target, proposed).as_state()))
            for call in (call_from_state(shown, CONTRACTS), call_from_state(shown)):
                assert (call.target, call.data) == (target, proposed)


@pytest.mark.parametrize(
    "damage",
    [
        {"target": "0x12"},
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
