"""The options of `deploy`, and the blueprint and network that they describe."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from governance.audit.lookup import DecisionLookup
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import Network, load_network
from governance.chain.rpc import LOOPBACK, Node
from governance.chain.units import UnitError, parse_address, parse_amount, parse_usdg
from governance.constitution import text as constitution
from governance.constitution.floors import BOUNDABLE
from governance.deployment.inspection import as_it_stands
from governance.deployment.terms import HOUSE_PRICES, TEST_TIMELOCK, Blueprint, Terms, amended
from portal.management.base import BadInput
from portal.management.keys import add_keystore_options

_ADDRESSES = {
    "brain": "the brain's key",
    "guardian": "the Safe that vetoes and pauses",
    "admin": "the Safe that replaces the brain and the guardian (default: the guardian's)",
    "usdg": "the bounty token, with 6 decimals",
    "brain_token": "the stake and bond token, with 18 decimals",
    "fee_recipient": "(default: the treasury)",
}


def _typed(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        try:
            return parse(text)
        except UnitError as error:
            raise ArgumentTypeError(str(error)) from None

    return read


def _house_model(text: str) -> tuple[str, str]:
    name, _, address = text.partition("=")
    if name.strip().lower() not in HOUSE_PRICES:
        raise UnitError(f"Write NAME=ADDRESS, where the name is one of {', '.join(HOUSE_PRICES)}.")
    return name.strip().lower(), parse_address(address)


def _watcher(text: str) -> str:
    return ZERO_ADDRESS if text.strip().lower() == "none" else parse_address(text)


def _url(text: str) -> str:
    if not text.strip().lower().startswith(("http://", "https://")):
        raise UnitError("A URL starts with https:// or http://.")
    return text.strip().rstrip("/")


def add_options(parser: ArgumentParser) -> None:
    add, address, url = parser.add_argument, _typed(parse_address), _typed(_url)
    add("--rpc", type=url, metavar="URL", help="never shown, so it may hold a key (default: RPC_URL)")
    add_keystore_options(parser)
    add("--out", type=Path, default=Path("network.json"), metavar="FILE", help="(default: network.json)")
    for role, meaning in _ADDRESSES.items():
        add(f"--{role.replace('_', '-')}", type=address, metavar="ADDRESS", help=meaning)
    add(
        "--watcher",
        type=_typed(_watcher),
        metavar="ADDRESS|none",
        help="a hot key that can only veto and pause",
    )
    add("--house-model", type=_typed(_house_model), action="append", default=[], metavar="NAME=ADDRESS")
    add("--worker", type=address, action="append", default=[], metavar="ADDRESS", help="a founding worker")
    add("--treasury", type=_typed(parse_usdg), default=0, metavar="USDG", help="pays for house tasks")
    coins = _typed(lambda text: parse_amount(text, 18))
    add(
        "--gas-money",
        type=coins,
        default=0,
        metavar="COINS",
        help="for the brain, watcher and each house model",
    )
    add("--set", action="append", default=[], metavar="TERM=VALUE", help="such as fee=2%% or timelock=3d")
    add("--constitution", type=Path, metavar="FILE", help="your own rules, floors and payees, in TOML")
    add("--succeeds", metavar="FILE", help="the network file whose active set this one follows")
    add("--test-network", action="store_true", help="allow practice tokens, plain keys and a short timelock")
    add("--name", help="(default: the file's name)")
    add("--portal-url", type=url, metavar="URL", help="where workers reach this portal (default: PORTAL_URL)")
    add("--public-rpc", type=url, metavar="URL", help="an RPC URL that anyone may see, for wallets")
    add("--explorer", type=url, metavar="URL")
    blocks = _typed(lambda text: parse_amount(text, 0))
    add("--confirmations", type=blocks, metavar="N", help="(default: 1, or 0 on a test network)")
    add("--yes", action="store_true", help="send the plan without asking")


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _is_plain_loopback(url: str) -> bool:
    parts = urlsplit(url)
    return parts.hostname in LOOPBACK and not (parts.path or parts.query or parts.username)


def network_from(options: Namespace, node: Node, rpc: str) -> Network:
    """The network file as it will be, less the new set."""
    if options.succeeds:
        network = load_network(options.succeeds)
        if network.practice or not network.operated:
            raise BadInput("--succeeds takes the file of a network that you operate.")
        node.require_chain(network.chain_id)
    else:
        network = Network(
            name=options.out.stem,
            chain_id=node.chain_id(),
            rpc=rpc if _is_plain_loopback(rpc) else "",
            brain=settings.PORTAL_URL,
            usdg="",
            sets=(),
            floors={"preset": "ours-test" if options.test_network else "ours"},
            # A reorg can take an acceptance back, but not the work that it revealed.
            confirmations=0 if options.test_network else 1,
            operated=True,
        )
    network = replace(
        network, rpc=options.public_rpc or network.rpc, brain=options.portal_url or network.brain
    )
    return replace(network, **_given(options, "name", "explorer", "confirmations"))


def _constitution(options: Namespace, node: Node, network: Network) -> str:
    if options.constitution:
        try:
            return constitution.read_file(options.constitution)
        except constitution.ConstitutionError as error:
            raise BadInput(f"{options.constitution}: {error}") from None
    if network.sets and network.active.features.amendments:
        text = DecisionLookup(network, node, network.active).text_in_force()
        try:
            constitution.parse(text)
        except constitution.ConstitutionError as error:
            raise BadInput(f"Give --constitution, as the one in force cannot be read. {error}") from None
        return text
    if network.floors.keys() - {"preset"}:
        raise BadInput("This network has floors of its own. Write them in a file, and give --constitution.")
    is_for_testing = options.test_network or network.floors.get("preset") == "ours-test"
    return constitution.DEFAULT_FOR_TESTING if is_for_testing else constitution.DEFAULT


def _starting_point(options: Namespace, node: Node, network: Network) -> Blueprint:
    text = _constitution(options, node, network)
    if network.sets:
        return replace(as_it_stands(node, network), constitution=text)
    needed = ("brain", "guardian", *(() if options.test_network else ("usdg", "brain_token")))
    if missing := [f"--{name.replace('_', '-')}" for name in needed if not getattr(options, name)]:
        raise BadInput(f"A new network needs {', '.join(missing)}.")
    floors = constitution.parse(text).floors.of(BOUNDABLE["timelock"])
    is_short = options.test_network and all(floor.holds(TEST_TIMELOCK) for floor in floors)
    seats = {"brain": options.brain, "admin": options.guardian, "guardian": options.guardian}
    return Blueprint(**seats, terms=Terms(timelock=TEST_TIMELOCK) if is_short else Terms(), constitution=text)


def blueprint_from(options: Namespace, node: Node, network: Network) -> Blueprint:
    blueprint = replace(_starting_point(options, node, network), **_given(options, *_ADDRESSES, "watcher"))
    if blueprint.watcher == ZERO_ADDRESS and options.watcher is None:
        raise BadInput(
            "Give --watcher ADDRESS: a hot key that vetoes and pauses at once if the brain's key is stolen. "
            "To do without one, give --watcher none."
        )
    terms = blueprint.terms
    for assignment in options.set:
        try:
            terms = amended(terms, assignment)
        except UnitError as error:
            raise BadInput(f"--set {assignment}: {error}") from None
    named = dict(options.house_model)
    if len(named) < len(set(options.house_model)):
        raise BadInput("A house model is given two different accounts.")
    models = dict(sorted({**blueprint.house_models, **named}.items()))
    senders = sorted({blueprint.brain, blueprint.watcher, *models.values()} - {ZERO_ADDRESS})
    return replace(
        blueprint,
        terms=terms,
        house_models=models,
        workers=tuple(sorted(set(options.worker))),
        treasury=options.treasury,
        gas_money=dict.fromkeys(senders, options.gas_money) if options.gas_money else {},
    )
