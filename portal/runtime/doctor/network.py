"""`doctor`'s checks of the network: its node, contracts and mirror, and the judge, keys and sandbox."""

from collections.abc import Iterator

from django.conf import settings

from decisions.calls import Cause, Failure
from decisions.chat.client import default_provider
from decisions.jev import client
from decisions.jev.endpoints import Provider, asks_the_practice_judge, configured_endpoint
from decisions.sandbox.build import is_built
from governance.audit.status import FEW_DECISIONS, GAS_A_DECISION, current_status
from governance.brain import keys
from governance.chain.features import OUR_RELEASE, features_of
from governance.chain.fetch import FetchError, fetch
from governance.chain.network import Network, NetworkError
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError
from governance.chain.signing import KeystoreError, Signer
from governance.chain.units import checksum
from governance.constitution.presets import rules_in_file
from governance.guardian.veto import Seat
from governance.models import ContractSet
from portal.runtime.doctor.findings import Finding, ok, problem, warning

PATIENCE = 10


def connect(network: Network) -> Node:
    return Node(settings.RPC_URL or network.rpc, skips=network.skips, timeout=PATIENCE)


def network_file(network: Network) -> Finding:
    try:
        rules_in_file(network)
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


def release(network: Network) -> Finding:
    name = "contract release"
    if network.active.features == features_of(OUR_RELEASE):
        return ok(name, f"New tasks go to {OUR_RELEASE}, the newest.")
    sentence = (
        f"New tasks go to contracts of release {network.active.release}. There a pause does not stop the "
        "clocks, a forged decision cannot be voided, and the constitution has no ceilings or named payees."
    )
    if network.practice:
        return warning(name, sentence, "Give `up` a new --data folder, for a new practice chain.")
    return warning(name, sentence, "Deploy a successor with `deploy --succeeds`. See docs/deploy.md.")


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
    if not status.mirror.is_behind:
        yield ok("mirror", f"It is level, at block {status.mirror.block:,}.")
    if status.audit.finished_at and not status.audit.differences:
        yield ok("audit", f"The mirror agreed with the contracts at block {status.audit.block:,}.")


_VARIABLES = {
    Provider.TYPESAFE: "TYPESAFE_API_KEY",
    Provider.OPENROUTER: "OPENROUTER_API_KEY",
    Provider.CUSTOM: "JEV_URL, JEV_API_KEY",
}


def judge(network: Network) -> Finding:
    endpoint = configured_endpoint()
    if endpoint is None or asks_the_practice_judge():
        if not network.operated:
            return ok("judge", "Watching needs none. Only `replay` and advice would use one.")
        return ok("judge", "With no key, the practice judge answers. It is not Jev.")
    outcome = client.ask_trial_question()
    if not isinstance(outcome, Failure):
        return ok(
            "judge", f"{outcome.model} answered through {endpoint.provider} in {outcome.elapsed_ms:,} ms."
        )
    checked = (
        "CACHE_URL"
        if outcome.cause is Cause.PACING_DOWN
        else f"{_VARIABLES[endpoint.provider]} and JEV_MODEL"
    )
    return problem("judge", outcome.message, f"Check {checked}, and the account's credit.")


def chat_models() -> Finding:
    name = "chat models"
    if provider := default_provider():
        return ok(name, f"The {provider.name} provider is set. It is not asked here.")
    fix = "Set OPENROUTER_API_KEY or CHAT_URL."
    if settings.SECOND_GRADER in ("shadow", "act"):
        return problem(name, f"SECOND_GRADER is {settings.SECOND_GRADER}, and it has no provider.", fix)
    return ok(name, "None is set, so no house model is offered.")


def sandbox() -> Finding:
    if is_built():
        return ok("sandbox", "It is built.")
    return warning(
        "sandbox", "It is not built yet, which takes up to a minute.", "Run `up`, which builds it."
    )


def _gas_money(name: str, node: Node, address: str) -> Finding:
    _, balance, price = node.account(address)
    if balance >= FEW_DECISIONS * GAS_A_DECISION * price:
        return ok(name, f"{checksum(address)} is seated, and has gas money.")
    found = problem if balance < GAS_A_DECISION * price else warning
    return found(
        name, f"{checksum(address)} has little or no gas money.", "Send it some of the chain's coin."
    )


def brain_key(network: Network, node: Node | None) -> Finding:
    name = "brain key"
    try:
        address = keys.brain_address(network)
    except KeystoreError as error:
        return problem(name, str(error), "Check BRAIN_KEYSTORE and HOUSE_KEYSTORES, and their passwords.")
    if node is None:
        return ok(name, "It opens.")
    if (seated := node.read(network.active.log.call("brain"))) != address:
        fix = "Use that key, or have the admin call setBrain."
        return problem(name, f"The brain is {checksum(seated)}, and our key is {checksum(address)}.", fix)
    return _gas_money(name, node, address)


def watcher_key(network: Network, node: Node | None) -> Iterator[Finding]:
    name = "watcher key"
    if not settings.WATCHER_KEYSTORE:
        return
    try:
        address = Signer.from_keystore(settings.WATCHER_KEYSTORE, settings.WATCHER_KEYSTORE_PASSWORD).address
    except KeystoreError as error:
        yield problem(name, str(error), "Check WATCHER_KEYSTORE and WATCHER_KEYSTORE_PASSWORD.")
        return
    if node is None:
        yield ok(name, "It opens.")
    elif not Seat.read(node, network.active).may_stop(address):
        fix = "Have the guardian's Safe call setWatcher."
        yield problem(
            name,
            f"{checksum(address)} is neither the gate's watcher nor the guardian, so it cannot veto.",
            fix,
        )
    else:
        yield _gas_money(name, node, address)
