"""What deciding needs: a judge, keys, gas money and the sandbox."""

from collections.abc import Iterator

from django.conf import settings

from decisions.calls import Cause, Failure
from decisions.chat.client import default_provider
from decisions.jev import client
from decisions.jev.endpoints import Provider, asks_the_practice_judge, configured_endpoint
from decisions.jev.request import Choice, Request
from decisions.sandbox.build import is_built
from governance.audit.status import FEW_DECISIONS, GAS_A_DECISION
from governance.brain import keys
from governance.chain.network import Network
from governance.chain.rpc import Node
from governance.chain.signing import KeystoreError, Signer
from governance.chain.units import checksum
from governance.guardian.veto import Seat
from portal.runtime.doctor.findings import Finding, ok, problem, warning

_VARIABLES = {
    Provider.TYPESAFE: "TYPESAFE_API_KEY",
    Provider.OPENROUTER: "OPENROUTER_API_KEY",
    Provider.CUSTOM: "JEV_URL, JEV_API_KEY",
}


def judge(network: Network) -> Finding:
    """Asks one tiny question, which is the only way to know that a key works."""
    endpoint = configured_endpoint()
    if endpoint is None or asks_the_practice_judge():
        if not network.operated:
            return ok("judge", "Watching needs none. Only `replay` and advice would use one.")
        return ok("judge", "With no key, the practice judge answers. It is not Jev.")
    question = Choice("Is the number even or odd?", {"even": "It is even", "odd": "It is odd"})
    outcome = client.ask(Request.about({"number": 2}, {"parity": question}), budget=15, endpoint=endpoint)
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
        if not provider.url.lower().startswith(("http://", "https://")):
            return problem(name, "CHAT_URL is not a web address.", "Write it as in http://127.0.0.1:8080/v1.")
        return ok(name, f"The {provider.name} provider is set. It is not asked here.")
    fix = "Set OPENROUTER_API_KEY or CHAT_URL."
    if settings.SECOND_GRADER != "off":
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
