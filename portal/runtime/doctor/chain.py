"""The network, its node, and how well the mirror keeps up."""

from collections.abc import Iterator

from django.conf import settings

from governance.audit.status import current_status
from governance.chain.fetch import FetchError, fetch
from governance.chain.network import Network, NetworkError
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError
from governance.constitution.floors import Floors
from governance.models import ContractSet
from portal.runtime.doctor.findings import Finding, ok, problem, warning

PATIENCE = 10
BACKLOG = 200


def connect(network: Network) -> Node:
    return Node(settings.RPC_URL or network.rpc, skips=network.skips, timeout=PATIENCE)


def network_file(network: Network) -> Finding:
    try:
        Floors.of(network)
    except ValueError as error:
        return problem("network", str(error), "Correct `floors` in the network file.")
    role = "operates" if network.operated else "watches"
    return ok("network", f"This install {role} {network.name}, chain {network.chain_id}.")


def node(network: Network, node: Node) -> Finding:
    try:
        node.require_chain(network.chain_id)
        head = node.block().number
        node.logs([network.active.log.address], head, head)
    except NetworkError as error:
        return problem("node", str(error), "Set RPC_URL to a node of this network's chain.")
    except (NodeError, Revert) as error:
        if network.practice:
            return warning("node", "The practice chain is not running.", "Start it with `up`.")
        return problem("node", str(error), "Set RPC_URL to a node that answers, and that serves logs.")
    return ok("node", f"It serves the right chain, and its logs, at block {head:,}.")


def contracts(network: Network, node: Node) -> Finding:
    addresses = {"USDG": network.usdg} | {
        f"{name} of set {each.release}": address
        for each in network.sets
        for name, address in each.addresses.items()
    }
    codes = node.request_all([("eth_getCode", (address, "latest")) for address in addresses.values()])
    if missing := [name for name, code in zip(addresses, codes, strict=True) if code == "0x"]:
        fix = "Correct the network file, or wait for the node to catch up."
        return problem("contracts", f"There is no contract at the address of {', '.join(missing)}.", fix)
    return ok("contracts", f"All {len(addresses)} are at their addresses.")


def other_brain(network: Network) -> Finding:
    name = "their brain"
    if not network.brain:
        return warning(
            name, "The network file names none, so results cannot be uploaded.", "Add `brain` to it."
        )
    try:
        fetch(f"{network.brain}/health", 100_000, trusted_origins=network.trusted_origins)
    except FetchError as error:
        fix = "Check `brain` in the network file. One that is not public https must be in `trustedOrigins`."
        return warning(name, f"{error} Decisions stay unverified until their records can be fetched.", fix)
    return ok(name, f"{network.brain} answers.")


def mirror(network: Network) -> Iterator[Finding]:
    boards = {network.number_of(each): each.board.address for each in network.sets}
    if any(
        boards.get(number) != board for number, board in ContractSet.objects.values_list("number", "board")
    ):
        yield problem(
            "mirror", "The database mirrors another network.", "Use another data folder or database."
        )
        return
    status = current_status()
    if status.mirror.is_behind:
        fix = "Start `up` or `follow`. If one runs, its log says why."
        yield warning("mirror", f"It is behind the chain. {status.mirror.problem}".strip(), fix)
    else:
        yield ok("mirror", f"It is level, at block {status.mirror.block:,}.")
    if status.audit.differences:
        yield problem("audit", status.audit.differences[0], "Set RPC_URL to a node that serves every log.")
    elif status.audit.problem:
        yield warning(
            "audit", status.audit.problem, "If this lasts, set RPC_URL to a node that keeps more state."
        )
    elif status.audit.finished_at:
        yield ok("audit", f"The mirror agreed with the contracts at block {status.audit.block:,}.")
    if count := status.verdicts["mismatch"]:
        yield problem("decisions", f"{count:,} failed verification.", "Open /decisions/?verdict=mismatch.")
    if status.brain and status.brain.due > BACKLOG:
        yield warning("backlog", f"{status.brain.due:,} duties are due.", "Check that Celery's workers run.")
