"""A network: its chain, its contract sets and who runs its brain. Read from a network file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings

from governance.chain import abi
from governance.chain.calls import Contract
from governance.chain.features import OUR_RELEASE, Features, features_of
from governance.chain.files import write_whole
from governance.chain.identifiers import change_subject, task_subject
from governance.chain.units import UnitError, checksum, parse_address

BUILT_IN = Path(__file__).with_name("networks")
LARGEST_FILE = 1_000_000
_REQUIRED = (abi.BOARD, abi.LOG, abi.REGISTRY, abi.EXECUTOR)
_OPTIONAL = (abi.STAKING, abi.BONDS, abi.GATE)
# Our contracts are a superset of BrainChain's 3.6, so a program that knows only those can use them.
_OURS_IN_A_FILE = f"3.6.0+{OUR_RELEASE}"


class NetworkError(ValueError):
    """A network file is missing or wrong, or its node is not the chain that it names."""


def _contract(name: str) -> cached_property[Contract]:
    return cached_property(lambda contracts: contracts.contract(name))


@dataclass(frozen=True, eq=False)
class Contracts:
    """One contract set. Old sets have no staking, bonds or gate: ask `has` before using those."""

    chain_id: int
    release: str
    from_block: int
    addresses: Mapping[str, str]
    """By contract name, with the set's `BRAIN` token if it has one."""

    board = _contract(abi.BOARD)
    log = _contract(abi.LOG)
    registry = _contract(abi.REGISTRY)
    executor = _contract(abi.EXECUTOR)
    staking = _contract(abi.STAKING)
    bonds = _contract(abi.BONDS)
    gate = _contract(abi.GATE)
    brain_token = _contract("BRAIN")

    def has(self, name: str) -> bool:
        return name in self.addresses

    def contract(self, name: str) -> Contract:
        return Contract(abi.TOKEN if name == "BRAIN" else name, self.addresses[name])

    @cached_property
    def names(self) -> dict[str, str]:
        """The names of the set's own contracts, by address."""
        return {address: name for name, address in self.addresses.items() if name != "BRAIN"}

    @property
    def features(self) -> Features:
        return features_of(self.release)

    def task_subject(self, task: int) -> str:
        return task_subject(self.chain_id, self.addresses[abi.BOARD], task)

    def change_subject(self, target: str, data: bytes) -> str:
        return change_subject(self.chain_id, self.addresses[abi.EXECUTOR], target, data)


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    chain_id: int
    rpc: str
    """A public RPC URL, fit to show, or empty. This install reads through `RPC_URL` when that is set."""
    brain: str
    """The base URL of the brain, which takes results and serves records."""
    usdg: str
    sets: tuple[Contracts, ...]
    """The active set first."""
    floors: Mapping[str, Any] = field(default_factory=dict)
    """Of the sets that hold no constitution."""
    constitution: str = ""
    """A copy of the active set's, for use before its logs are read. Floors count only if its hash matches."""
    confirmations: int = 1
    """Blocks that must follow an event before the brain acts on it or work is revealed."""
    operated: bool = False
    """Whether this install is the brain. Otherwise it only watches."""
    practice: bool = False
    skips: bool = False
    """Whether the node's clock can be moved on, so that its pending block tells the time."""
    trusted_origins: tuple[str, ...] = ()
    """Origins that may be fetched although they are not public `https`, as in `http://127.0.0.1:8000`."""
    accounts: Mapping[str, str] = field(default_factory=dict)
    """On the practice network, the node's unlocked accounts by role."""
    explorer: str = ""

    @property
    def active(self) -> Contracts:
        return self.sets[0]

    @property
    def usdg_token(self) -> Contract:
        return Contract(abi.TOKEN, self.usdg)

    def number_of(self, contracts: Contracts) -> int:
        """The set's number.

        Sets are numbered from 1, oldest first, so a set keeps its number when another succeeds it.
        """
        return len(self.sets) - [each.board for each in self.sets].index(contracts.board)

    def numbered(self, number: int) -> Contracts:
        return self.sets[len(self.sets) - number]

    def set_of(self, address: str) -> Contracts | None:
        """The set that one of its contracts belongs to."""
        return next((contracts for contracts in self.sets if address in contracts.names), None)

    def for_watchers(self) -> "Network":
        """What may be published. An install that runs on it watches, and never becomes a second brain."""
        return replace(self, operated=False, practice=False, accounts={})

    def as_file(self) -> dict[str, Any]:
        """The network file. `parse_network` reads it back."""
        sets = [
            _SetFile(
                _OURS_IN_A_FILE if each.release == OUR_RELEASE else each.release,
                each.from_block,
                {name: checksum(at) for name, at in each.addresses.items()},
            )
            for each in self.sets
        ]
        own = {name: getattr(self, name) for name in _NetworkFile.__struct_fields__}
        accounts = {role: checksum(address) for role, address in self.accounts.items()}
        own |= {"usdg": checksum(self.usdg), "sets": sets, "accounts": accounts}
        if self.constitution:
            own["floors"] = {**self.floors, "constitution": self.constitution}
        return dict(msgspec.json.decode(msgspec.json.encode(_NetworkFile(**own))))

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(self.as_file(), indent=2).encode() + b"\n")


class _SetFile(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    release: str
    from_block: int
    contracts: dict[str, str]


class _NetworkFile(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    """Workers' programs read this from the portal, and refuse a key that they do not know. Add none."""

    name: str = ""
    chain_id: int
    rpc: str = ""
    brain: str = ""
    usdg: str = msgspec.field(name="USDG")
    sets: list[_SetFile]
    floors: dict[str, Any] = {}
    confirmations: int = 1
    operated: bool = False
    practice: bool = False
    skips: bool = False
    trusted_origins: tuple[str, ...] = ()
    accounts: dict[str, str] = {}
    explorer: str = ""


def _address(label: str, text: str) -> str:
    try:
        return parse_address(text)
    except UnitError as error:
        raise NetworkError(f"{label}: {error}") from error


def _contracts(chain_id: int, file: _SetFile) -> Contracts:
    if missing := [name for name in _REQUIRED if name not in file.contracts]:
        raise NetworkError(f"The set {file.release} has no {missing[0]}.")
    if unknown := file.contracts.keys() - {*_REQUIRED, *_OPTIONAL, "BRAIN"}:
        raise NetworkError(f"The set {file.release} names a contract that is not known: {min(unknown)}.")
    try:
        features_of(file.release)
    except ValueError as error:
        raise NetworkError(str(error)) from None
    addresses = {name: _address(name, address) for name, address in file.contracts.items()}
    release = OUR_RELEASE if file.release == _OURS_IN_A_FILE else file.release
    return Contracts(chain_id, release, file.from_block, addresses)


def parse_network(document: object, name: str = "network") -> Network:
    try:
        file = msgspec.convert(document, _NetworkFile)
    except msgspec.ValidationError as error:
        raise NetworkError(f"The network file is wrong: {error}.") from error
    sets = tuple(_contracts(file.chain_id, each) for each in file.sets)
    addresses = [address for each in sets for address in each.names]
    if not sets or len(addresses) != len(set(addresses)):
        raise NetworkError("A network needs at least one contract set, and no two may share a contract.")
    if file.confirmations < 0:
        raise NetworkError("`confirmations` cannot be negative.")
    floors = dict(file.floors)
    if not isinstance(constitution := floors.pop("constitution", ""), str):
        raise NetworkError("The `constitution` under `floors` must be its text.")
    read: dict[str, Any] = {
        "name": file.name or name,
        "brain": file.brain.rstrip("/"),
        "usdg": _address("USDG", file.usdg),
        "sets": sets,
        "floors": floors or {"preset": "brainchain"},
        "constitution": constitution,
        "accounts": {role: _address(role, address) for role, address in file.accounts.items()},
    }
    return Network(**msgspec.structs.asdict(file) | read)


@lru_cache(maxsize=8)
def _read(path: Path, version: tuple[int, int]) -> Network:
    with path.open("rb") as file:
        text = file.read(LARGEST_FILE + 1)
    if len(text) > LARGEST_FILE:
        raise NetworkError(f"{path} is not a network file: it is larger than {LARGEST_FILE:,} bytes.")
    try:
        return parse_network(json.loads(text), path.stem)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise NetworkError(f"{path} is not JSON: {error}.") from error


@lru_cache(maxsize=8)
def _file_of(name_or_file: str, data_dir: Path) -> tuple[Path, str]:
    """And what to say if it is missing."""
    if name_or_file == "practice":
        missing = f"There is no practice network in {data_dir}. Start one with `up`, or give --data."
        return data_dir / "network.json", missing
    built_in = name_or_file in ("mainnet", "testnet")
    path = BUILT_IN / f"{name_or_file}.json" if built_in else Path(name_or_file)
    return path, f"{name_or_file} is not practice, mainnet, testnet or a network file."


def load_network(name_or_file: str) -> Network:
    path, missing = _file_of(name_or_file, settings.DATA_DIR)
    try:
        status = path.stat()
        return _read(path, (status.st_mtime_ns, status.st_ino))
    except OSError as error:
        raise NetworkError(missing) from error


def current_network() -> Network:
    return load_network(str(settings.NETWORK))
