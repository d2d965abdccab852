"""Naming a decision on the command line, and reading it from the chain with no database."""

import re
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from decisions.records.verdicts import Check, CheckStatus
from governance.audit.facts import DecisionFacts
from governance.audit.from_node import ChainReader
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.rpc import NodeError, node_for
from governance.mirror.fold import Gap
from governance.models.sets import row_id
from portal.management.base import BadInput, NegativeResult


class Outage(NegativeResult):
    @property
    def check(self) -> Check:
        return Check("chain", CheckStatus.UNAVAILABLE, str(self))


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


def _chain(network: Network) -> ChainReader:
    try:
        return ChainReader(network, node_for(network))
    except NetworkError as error:
        raise BadInput(str(error)) from None
    except (NodeError, Gap) as error:
        raise Outage(f"The chain could not be read. {error} Try again, or set another RPC_URL.") from None


def facts_of(options: dict[str, Any]) -> DecisionFacts:
    if not (
        digits := re.fullmatch(r"#?([0-9]{1,12})", re.sub(r",(?=\d{3})", "", str(options["id"]).strip()))
    ):
        raise BadInput("A decision is named by its number, such as 7.")
    network, number = _network(), int(digits[1])
    set_number = _set_number(network, options["set"])
    chain = _chain(network)
    if not (decision := chain.decisions.get(row_id(set_number, number))):
        raise BadInput(f"There is no decision {number} in set {network.numbered(set_number).release}.")
    return next(chain.facts([decision]))


def all_facts(options: dict[str, Any]) -> Iterator[DecisionFacts]:
    network = _network()
    only = _set_number(network, options["set"]) if options["set"] else None
    chain = _chain(network)
    return chain.facts([each for each in chain.decisions.values() if only in (None, each.set_number)])
