"""Naming a decision on the command line, and reading it from the chain with no database."""

import re
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from decisions.records.verdicts import Check, CheckStatus, OutageCause
from governance.audit.facts import DecisionFacts
from governance.audit.from_node import ChainReader
from governance.audit.lookup import DecisionLookup
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.pacing import COMMAND_PATIENCE, Priority, priority
from governance.chain.rpc import Node, NodeError, node_for
from governance.mirror.fold import Gap
from governance.models.sets import row_id
from portal.management.base import BadInput, NegativeResult


class NodeOutage(NegativeResult):
    """The chain could not be read, so nothing was verified."""

    @property
    def check(self) -> Check:
        return Check("chain", CheckStatus.UNAVAILABLE, str(self), OutageCause.NODE)


def add(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("id", metavar="ID", nargs=None if required else "?", help="the decision's number")
    parser.add_argument("--set", metavar="BOARD|RELEASE", help="the contract set (default: the active one)")


def _network() -> Network:
    try:
        return current_network()
    except NetworkError as error:
        raise BadInput(str(error)) from None


def _set_number(network: Network, typed: str | None) -> int:
    name = (typed or network.active.board.address).strip().lower()
    named = [each for each in network.sets if name in each.names or f"{each.release}.".startswith(f"{name}.")]
    if len(named) != 1:
        known = ", ".join(f"{each.board.address} ({each.release})" for each in network.sets)
        raise BadInput(f"--set must name one of this network's sets: {known}.")
    return network.number_of(named[0])


@contextmanager
def _reading(network: Network) -> Iterator[Node]:
    """The network's node. Once it has answered at all, its rate limit is waited out."""
    try:
        node = node_for(network)
        node.require_chain(network.chain_id)
        with priority(Priority.BACKGROUND, patience=COMMAND_PATIENCE):
            yield node
    except NetworkError as error:
        raise BadInput(str(error)) from None
    except (NodeError, Gap) as error:
        raise NodeOutage(f"The chain could not be read. {error} Try again, or set another RPC_URL.") from None


def facts_of(options: dict[str, Any]) -> DecisionFacts:
    if not (
        digits := re.fullmatch(r"#?([0-9]{1,12})", re.sub(r",(?=\d{3})", "", str(options["id"]).strip()))
    ):
        raise BadInput("A decision is named by its number, such as 7.")
    network, number = _network(), int(digits[1])
    set_number = _set_number(network, options["set"])
    contracts = network.numbered(set_number)
    with _reading(network) as node:
        if contracts.features.known_getters:
            facts = DecisionLookup(network, node, contracts).facts(number)
        else:
            chain = ChainReader(network, node, only=contracts)
            decision = chain.decisions.get(row_id(set_number, number))
            facts = next(chain.facts([decision])) if decision else None
    if facts is None:
        raise BadInput(f"There is no decision {number} in set {contracts.release}.")
    return facts


def all_facts(options: dict[str, Any]) -> Iterator[DecisionFacts]:
    network = _network()
    only = _set_number(network, options["set"]) if options["set"] else None
    with _reading(network) as node:
        chain = ChainReader(network, node)
        yield from chain.facts([each for each in chain.decisions.values() if only in (None, each.set_number)])
