import json
import re

import pytest
from eth_utils.abi import collapse_if_tuple

from decisions.keccak import keccak
from governance.contracts import SOURCES, compiled
from governance.contracts.build import artifact
from tests.support.evm import compile_once
from tests.support.shared import shared_path

EVERY_SOURCE = sorted(source.stem for source in SOURCES.glob("*.vy"))
BRAINCHAINS = [name for name in EVERY_SOURCE if name != "PracticeToken"]


def built(name):
    return compile_once(SOURCES / f"{name}.vy")


def published(name):
    """One contract's lines of BrainChain's own file, read apart from the product's parser."""
    text = shared_path("brainchain/abi.txt").read_text()
    section = text.split(f"[{name}]\n")[1].split("\n\n")[0]
    for struct, members in re.findall(r"^tuple (\w+) +(.*)$", text, re.MULTILINE):
        section = re.sub(rf"\b{struct}\b", members, section)
    return {" ".join(line.split()) for line in section.splitlines() if not line.endswith(" live")}


def portals(name):
    """The ABI that the portal calls the contract with."""
    return json.loads((SOURCES.parent / "chain" / "abis" / f"{name}.json").read_text())


def spell(params, *, named):
    def one(param):
        kind = f"({spell(param['components'], named=True)})" if "components" in param else param["type"]
        return " ".join(filter(None, [kind, "indexed" * param.get("indexed", False), param["name"] * named]))

    return ", ".join(map(one, params))


def without_names(declaration):
    return re.sub(r"(?<=[\w)\]]) \w+(?=,|\)|$)", "", declaration).replace(", ", ",")


@pytest.mark.parametrize("name", EVERY_SOURCE)
@pytest.mark.slow
def test_the_committed_bytecode_is_what_the_source_builds(name):
    is_current = compiled()[name] == artifact(built(name))
    assert is_current, "Rebuild it: .venv/bin/python -m governance.contracts.build"


def test_nothing_is_committed_without_a_source():
    assert sorted(compiled()) == EVERY_SOURCE


@pytest.mark.parametrize("name", EVERY_SOURCE)
@pytest.mark.slow
def test_the_contract_fits_in_24_kb_with_its_immutables(name):
    assert len(bytes.fromhex(built(name)["bytecode_runtime"][2:])) + 8 * 32 <= 24_576


@pytest.mark.parametrize("name", BRAINCHAINS)
def test_it_has_each_of_brainchains_functions(name):
    ours = set()
    for entry in built(name)["abi"]:
        if entry["type"] == "function":
            kind = {"view": "view", "nonpayable": "write"}[entry["stateMutability"]]
            inputs, outputs = (
                ",".join(map(collapse_if_tuple, entry[side])) for side in ("inputs", "outputs")
            )
            ours.add(f"{kind} {entry['name']}({inputs})" + f" -> {outputs}" * bool(outputs))
    assert ours >= {without_names(line) for line in published(name) if line.startswith(("view", "write"))}


@pytest.mark.parametrize("name", BRAINCHAINS)
def test_structs_have_brainchains_field_names(name):
    for entry in built(name)["abi"]:
        if entry["type"] == "function" and any("components" in output for output in entry["outputs"]):
            for line in published(name):
                if line.startswith(f"view {entry['name']}("):
                    assert line.endswith(f"-> {spell(entry['outputs'], named=False)}")


@pytest.mark.parametrize("name", BRAINCHAINS)
def test_it_has_each_of_brainchains_events(name):
    events = [entry for entry in built(name)["abi"] if entry["type"] == "event"]
    ours = {f"event {event['name']}({spell(event['inputs'], named=True)})" for event in events}
    assert ours >= {line for line in published(name) if line.startswith("event")}


@pytest.mark.parametrize("name", BRAINCHAINS)
def test_the_bytecode_holds_each_of_brainchains_errors_and_none_that_the_portal_cannot_name(name):
    def errors(contract):
        lines = " ".join(line for line in published(contract) if line.startswith("error"))
        return {without_names(error) for error in re.findall(r"\w+\([^)]*\)", lines)}

    code = bytes.fromhex(compiled()[name]["bytecode"][2:])
    spelled = {error.decode() for error in re.findall(rb"[A-Z][a-z]{1,12}[A-Za-z]{3,20}\(\)", code)}
    # One with arguments is there as its selector. Whatever takes in tokens borrows the board's error for it.
    hashed = {error for error in errors(name) if keccak(error.encode())[:4] in code}
    assert {error for error in errors(name) if not any(each.endswith(error) for each in spelled)} == hashed
    allowed = tuple(f"{error['name']}()" for error in portals(name) if error["type"] == "error")
    allowed += ("TransferMismatch()",)
    assert [each for each in spelled if not each.endswith(allowed)] == []


@pytest.mark.parametrize("name", BRAINCHAINS)
def test_the_portals_abi_has_every_function_and_event_as_it_is_built(name):
    def declared(entries):
        return {
            (each["name"], spell(each["inputs"], named=False), spell(each.get("outputs", []), named=False))
            for each in entries
            if each["type"] in ("function", "event")
        }

    assert declared(built(name)["abi"]) - declared(portals(name)) == set()
