"""The calls that each action may make, worked out from the user's own fields and from the chain.

A new wallet action needs a rule here, unless it moves no tokens and is named after its function.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from decisions.documents import data_uri, result, seals
from decisions.documents.brief import Brief
from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.documents.statements import (
    APPEAL,
    DISPUTE,
    answer_to,
    objection_message,
    statement_message,
    withdrawal_message,
)
from decisions.keccak import keccak_hex
from governance.chain import abi
from governance.chain.calls import Call, Contract
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import Contracts, Network
from governance.chain.rpc import Node
from governance.chain.units import parse_address, parse_brain, parse_duration, parse_percent, parse_usdg
from governance.constitution.catalogue import SET_CONFIG, SETTERS, parse_calldata
from governance.constitution.decoding import decode_call, encode_call
from governance.constitution.text import tidied
from governance.constitution.timelock import VetoScope, default_scope, read_change

DEADLINE_SLACK = 900
"""Seconds. The portal keeps a deadline clear of the board's limits, so that there is time to sign."""


@dataclass(frozen=True)
class Cost:
    """Tokens that a call takes from its sender."""

    token: Contract
    amount: int


@dataclass(frozen=True)
class Allowed:
    """A call that a plan may hold. Each argument is the value that it must have, or a test of it."""

    call: Call
    cost: Cost | None = None
    optional: bool = False


@dataclass(frozen=True)
class Asked:
    """An action as the user asked for it."""

    action: str
    fields: Mapping[str, Any]
    sender: str
    network: Network
    node: Node

    @cached_property
    def contracts(self) -> Contracts:
        board = parse_address(self.fields["set"]) if "set" in self.fields else None
        return (
            {each.board.address: each for each in self.network.sets}[board] if board else self.network.active
        )

    def text(self, name: str, *, strip: bool = True) -> str:
        """As the portal's forms read it."""
        text = str(self.fields.get(name, "")).replace("\r\n", "\n")
        return text.strip() if strip else text

    def usdg(self, amount: int) -> Cost:
        return Cost(self.network.usdg_token, amount)

    def brain(self, amount: int) -> Cost:
        return Cost(self.contracts.brain_token, amount)


Rule = Callable[[Asked], list[Allowed]]


def _on(contract: str, function: str, field: str) -> Rule:
    """An action that is one call, whose only argument is the id in that field."""
    return lambda asked: [Allowed(asked.contracts.contract(contract).call(function, asked.fields[field]))]


def _faucet(asked: Asked) -> list[Allowed]:
    tokens = [
        asked.network.usdg_token,
        *([asked.contracts.brain_token] if asked.contracts.has("BRAIN") else []),
    ]
    return [Allowed(token.call("faucet"), optional=True) for token in tokens]


def _brief(asked: Asked) -> tuple[bytes, str]:
    """The brief to post, and the text that it seals, if any."""
    levels = tuple(filter(None, map(str.strip, asked.text("levels").split("\n"))))
    brief = Brief(asked.text("title"), asked.text("brief"), levels, asked.fields["paidLevels"] - 1)
    tests, answer = asked.text("sealedTests"), asked.text("answerKey")
    if not (tests or answer):
        return brief.encode(), ""
    language = asked.fields.get("sealedLanguage") or brief.language or "python"
    match: seals.Match = asked.fields.get("keyMatch") or "exact"
    tolerance = json.loads(asked.text("tolerance") or "null")
    sealed = seals.seal_as_typed(tests, language, answer, match, tolerance, asked.text("salt"))
    return brief.with_seal(sealed).encode(), sealed.text


def _post(asked: Asked) -> list[Allowed]:
    board, raw = asked.contracts.board, _brief(asked)[0]
    bounty, due = parse_usdg(asked.text("bounty")), asked.node.now() + parse_duration(asked.text("duration"))
    terms = (
        bounty,
        lambda deadline: abs(deadline - due) <= DEADLINE_SLACK,
        keccak_hex(raw),
        data_uri.encode(raw).encode(),
    )
    bar = parse_percent(asked.text("bar")) if asked.text("bar") else 0
    is_raised = bar and bar > asked.node.read(board.call("config"))["gradeThresholdBps"]
    call = board.call("postWithBar", *terms, bar) if is_raised else board.call("post", *terms)
    return [Allowed(call, asked.usdg(bounty))]


def _seal_messages(asked: Asked, brief_hash: str, texts: list[str]) -> list[str]:
    chain_id, board = asked.contracts.chain_id, asked.contracts.board.address
    return [seals.upload_message(chain_id, board, brief_hash, text) for text in texts]


def _post_messages(asked: Asked) -> list[str]:
    raw, text = _brief(asked)
    return _seal_messages(asked, keccak_hex(raw), [text] if text else [])


def _upload_sealed_messages(asked: Asked) -> list[str]:
    task = asked.node.read(asked.contracts.board.call("get", asked.fields["task"]))
    return _seal_messages(asked, task["briefHash"], seals.as_saved(asked.text("text", strip=False)))


def _raise_bar(asked: Asked) -> list[Allowed]:
    bar = parse_percent(asked.text("bar"))
    return [Allowed(asked.contracts.board.call("raiseGradeBar", asked.fields["task"], bar))]


def _deliver(asked: Asked) -> list[Allowed]:
    hashes = result.accepted_hashes(asked.text("text", strip=False))
    call = asked.contracts.board.call(
        "submit",
        asked.fields["task"],
        hashes.__contains__,
        lambda uri: uri.startswith(b"http") and uri.decode().endswith(tuple(f"/{it}.txt" for it in hashes)),
    )
    return [Allowed(call)]


def _upload_message(asked: Asked) -> str:
    contracts, text_hash = asked.contracts, result.result_hash(asked.text("text", strip=False))
    return result.upload_message(contracts.chain_id, contracts.board.address, asked.fields["task"], text_hash)


def _statement_messages(asked: Asked, *kinds: str) -> list[str]:
    board, task, text = asked.contracts.board, asked.fields["task"], asked.text("statement")
    about = (
        asked.contracts.chain_id,
        board.address,
        task,
        asked.node.read(board.call("get", task))["resultHash"],
    )
    return [statement_message(*about, kind, text) for kind in kinds if text]


def _dispute(asked: Asked) -> list[Allowed]:
    board, task = asked.contracts.board, asked.fields["task"]
    is_poster = asked.node.read(board.call("get", task))["poster"] == asked.sender
    has_bond = is_poster and asked.contracts.features.dispute_bonds
    bond = asked.node.read(board.call("disputeBond", task)) if has_bond else 0
    return [Allowed(board.call("dispute", task), asked.usdg(bond) if bond else None)]


def _appeal(asked: Asked) -> list[Allowed]:
    board, task = asked.contracts.board, asked.fields["task"]
    return [Allowed(board.call("appeal", task), asked.usdg(asked.node.read(board.call("appealBond", task))))]


def _claim(asked: Asked) -> list[Allowed]:
    account = parse_address(asked.text("account") or asked.sender)
    keepers = (asked.contracts.board, asked.contracts.bonds)
    return [Allowed(each.call("claim", account), optional=True) for each in keepers]


def _stake(asked: Asked) -> dict[str, Any]:
    return dict(asked.node.read(asked.contracts.staking.call("get", asked.sender)))


def _staking(asked: Asked, amount: int, price: int) -> Allowed:
    return Allowed(asked.contracts.staking.call("stake", amount, price), asked.brain(amount))


def _set_price(asked: Asked) -> list[Allowed]:
    return [Allowed(asked.contracts.staking.call("setPrice", parse_usdg(asked.text("price"))))]


def _add_stake(asked: Asked) -> list[Allowed]:
    return [_staking(asked, parse_brain(asked.text("amount")), _stake(asked)["price"])]


def _unstake(asked: Asked) -> list[Allowed]:
    return [Allowed(asked.contracts.staking.call("requestUnstake", parse_brain(asked.text("amount"))))]


def _bonded(asked: Asked, function: str, *args: Any) -> Allowed:
    bonds = asked.contracts.bonds
    return Allowed(bonds.call(function, *args), asked.brain(asked.node.read(bonds.call("bond"))))


def _join(asked: Asked) -> list[Allowed]:
    held, price, steps = _stake(asked), parse_usdg(asked.text("price")), []
    if (more := parse_brain(asked.text("stake")) - held["staked"]) > 0:
        steps = [_staking(asked, more, price)]
    elif price != held["price"]:
        steps = _set_price(asked)
    allow = asked.contracts.board.call("setWorkerAllowed", asked.sender, True)
    uri = ApplicationText(asked.text("name"), asked.text("about")).to_uri()
    return [*steps, _bonded(asked, "propose", allow.to, allow.data, uri.encode())]


def _says_why(asked: Asked) -> Callable[[bytes], bool]:
    """The portal writes the title if the user gave none."""

    def check(uri: bytes) -> bool:
        text = ProposalText.from_uri(uri.decode())
        return text.rationale == asked.text("rationale") and asked.text("title") in ("", text.title)

    return check


def _propose(asked: Asked) -> list[Allowed]:
    if "calldata" in asked.fields:
        target, data = parse_address(asked.text("target")), parse_calldata(asked.text("calldata"))
    else:
        setter = SETTERS[asked.text("setting") or SET_CONFIG.name]
        values = {field.name: field.parse(asked.text(field.name)) for field in setter.fields}
        call = encode_call(asked.contracts, setter, values)
        target, data = call.target, call.data
    return [_bonded(asked, "propose", target, data, _says_why(asked))]


def _amend(asked: Asked) -> list[Allowed]:
    return [_bonded(asked, "proposeAmendment", tidied(asked.text("text")).encode(), _says_why(asked))]


def _settle(asked: Asked) -> list[Allowed]:
    # The contract takes only the one decision that stands on the proposal.
    return [Allowed(asked.contracts.bonds.call("settle", asked.fields["proposal"], lambda decision: True))]


def _has_gate(asked: Asked) -> bool:
    guardian = asked.node.read(asked.contracts.executor.call("guardian"))
    return bool(guardian == asked.contracts.addresses.get(abi.GATE))


def _as_guardian(asked: Asked, seated: Contract, function: str, *args: Any) -> list[Allowed]:
    """Through the gate, with the reason, unless an address holds the seat itself."""
    if not _has_gate(asked):
        return [Allowed(seated.call(function, *args))]
    return [
        Allowed(asked.contracts.gate.call(function, *args, " ".join(asked.text("reason").split()).encode()))
    ]


def _veto(asked: Asked) -> list[Allowed]:
    contracts, number = asked.contracts, asked.fields["change"]
    scope = asked.text("scope")
    if not scope and (change := read_change(asked.node, contracts, number)):
        scope = default_scope(contracts, change.call)
    return _as_guardian(
        asked, contracts.executor, "vetoChange" if scope == VetoScope.CHANGE else "veto", number
    )


def _approve_amendment(asked: Asked) -> list[Allowed]:
    """The hashes are those of the queued call, as the chain has it."""
    contracts, number = asked.contracts, asked.fields["change"]
    change = asked.node.read(contracts.executor.call("getChange", number))
    hashes = decode_call(contracts, change["target"], change["data"]).args
    seated = contracts.gate if _has_gate(asked) else contracts.executor
    return [Allowed(seated.call("approveAmendment", number, *hashes))]


def _clear_veto(asked: Asked) -> list[Allowed]:
    executor = asked.contracts.executor
    change = asked.node.read(executor.call("getChange", asked.fields["change"]))
    return [Allowed(executor.call("clearVeto", change["target"], "0x" + change["data"][:4].hex()))]


def _objection_messages(asked: Asked) -> list[str]:
    contracts, kind = asked.contracts, asked.action.removeprefix("object-to-")
    place = contracts.chain_id, contracts.board.address
    return [objection_message(*place, kind, asked.fields[kind], asked.text("reason"))]


def _withdrawal_messages(asked: Asked) -> list[str]:
    contracts = asked.contracts
    return [withdrawal_message(contracts.chain_id, contracts.board.address, asked.fields["objection"])]


def _seat(contract: str, function: str) -> Rule:
    """An action that gives a seat to the address in its form. An empty one means nobody."""
    return lambda asked: [
        Allowed(
            asked.contracts.contract(contract).call(
                function, parse_address(asked.text("address") or ZERO_ADDRESS)
            )
        )
    ]


def _terms(contract: str, **parsers: Callable[[str], int]) -> Rule:
    def rule(asked: Asked) -> list[Allowed]:
        values = [parse(asked.text(field)) for field, parse in parsers.items()]
        return [Allowed(asked.contracts.contract(contract).call("setConfig", *values))]

    return rule


RULES: dict[str, Rule] = {
    "faucet": _faucet,
    "post": _post,
    "upload-sealed": lambda asked: [],
    "raise-bar": _raise_bar,
    "deliver": _deliver,
    "cancel": _on(abi.BOARD, "cancel", "task"),
    "decline": _on(abi.BOARD, "decline", "task"),
    "dispute": _dispute,
    "appeal": _appeal,
    "answer": lambda asked: [],
    "finalize": _on(abi.BOARD, "finalize", "task"),
    "reopen": _on(abi.BOARD, "reopen", "task"),
    "claim": _claim,
    "join": _join,
    "set-price": _set_price,
    "add-stake": _add_stake,
    "unstake": _unstake,
    "withdraw": lambda asked: [Allowed(asked.contracts.staking.call("withdraw"))],
    "propose": _propose,
    "amend": _amend,
    **dict.fromkeys(("object-to-proposal", "object-to-change", "withdraw-objection"), lambda asked: []),
    "settle": _settle,
    "expire": _on(abi.BONDS, "expire", "proposal"),
    "execute": _on(abi.EXECUTOR, "execute", "change"),
    "veto": _veto,
    "pause": lambda asked: _as_guardian(asked, asked.contracts.board, "setPaused", True),
    "confirm-pause": lambda asked: _as_guardian(asked, asked.contracts.board, "setPaused", True),
    "unpause": lambda asked: _as_guardian(asked, asked.contracts.board, "setPaused", False),
    "approve-amendment": _approve_amendment,
    "clear-veto": _clear_veto,
    "replace-brain": _seat(abi.LOG, "setBrain"),
    "void-decisions": _on(abi.LOG, "voidDecisions", "first"),
    "replace-guardian": _seat(abi.EXECUTOR, "setGuardian"),
    "name-watcher": _seat(abi.GATE, "setWatcher"),
    "set-stake-terms": _terms(
        abi.STAKING, minStake=parse_brain, cooldown=parse_duration, slash=parse_percent
    ),
    "set-bond-terms": _terms(abi.BONDS, bond=parse_brain, decideWithin=parse_duration),
    # The client signs calls to the market's own contracts, and to no Safe.
    "send-from-safe": lambda asked: [],
}
MESSAGES: dict[str, Callable[[Asked], list[str]]] = {
    "post": _post_messages,
    "upload-sealed": _upload_sealed_messages,
    "object-to-proposal": _objection_messages,
    "object-to-change": _objection_messages,
    "withdraw-objection": _withdrawal_messages,
    "deliver": lambda asked: [_upload_message(asked)],
    "dispute": lambda asked: _statement_messages(asked, DISPUTE),
    "appeal": lambda asked: _statement_messages(asked, APPEAL),
    "answer": lambda asked: _statement_messages(asked, answer_to(DISPUTE), answer_to(APPEAL)),
}
"""What an action may ask to have signed: one of these messages."""

_TAKES_TOKENS = {"post", "postWithBar", "dispute", "appeal", "stake", "propose", "proposeAmendment"}


def unknown_action(asked: Asked) -> list[Allowed]:
    """An action with no rule may call only a function of its own name that takes no tokens.

    Each argument must be a value that the user gave, or the sender.
    """
    given = {asked.sender, *(str(value).strip().lower() for value in asked.fields.values())}

    def was_given(value: object) -> bool:
        return (value.decode() if isinstance(value, bytes) else str(value)).lower() in given

    return [
        Allowed(Call(address, function, (was_given,) * len(function.inputs)), optional=True)
        for address, contract in asked.contracts.names.items()
        for name, function in abi.INTERFACES[contract].functions.items()
        if name.lower() == asked.action.replace("-", "") and name not in _TAKES_TOKENS
    ]
