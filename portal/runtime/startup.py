"""Why a process may not start. `up`, `follow`, the web server, the workers and `doctor` all ask here.

Each process is held only to the secrets that it needs. No sentence quotes one.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from decisions.jev.endpoints import PRACTICE_MODEL, Endpoint, Provider, configured_endpoint
from governance.brain import keys
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.rpc import LOOPBACK
from governance.chain.signing import KeystoreError, Signer
from governance.chain.units import checksum
from portal.practice import accounts, anvil


class Process(Enum):
    WEB = auto()
    FOLLOW = auto()
    BRAIN = auto()
    OTHER_WORKER = auto()


@dataclass(frozen=True)
class StartupProblem:
    """A reason not to start: what it is about, what is wrong, and how to mend it."""

    about: str
    sentence: str
    fix: str


def _is_local(url: str) -> bool:
    with suppress(ValueError):
        return urlsplit(url).hostname in LOOPBACK
    return False


def _network(network: Network) -> Iterator[StartupProblem]:
    node = settings.RPC_URL or network.rpc
    if not node:
        yield StartupProblem("node", f"The network {network.name} names no public RPC URL.", "Set RPC_URL.")
    elif network.practice and not (network.chain_id == anvil.CHAIN_ID and _is_local(node)):
        yield StartupProblem(
            "network",
            f"The practice wallet and keys serve only chain {anvil.CHAIN_ID}, with its node on this machine.",
            "Take `practice` out of the network file, or unset RPC_URL.",
        )
    if network.accounts and not network.practice:
        yield StartupProblem(
            "network",
            "Only the practice network has unlocked accounts.",
            "Take `accounts` out of the network file.",
        )


def _web() -> Iterator[StartupProblem]:
    try:
        settings.SECRET_KEY  # noqa: B018 - Django raises when it is empty
    except ImproperlyConfigured:
        yield StartupProblem(
            "secret key", "There is no secret key.", "Set SECRET_KEY to 50 random characters."
        )
    if settings.DEBUG:
        yield StartupProblem(
            "debug", "DEBUG would show secret URLs to anyone who meets an error.", "Unset DEBUG."
        )


def _is_practice_judge(endpoint: Endpoint) -> bool:
    """The practice judge is on loopback and names itself. Behind a proxy, its first reply gives it away."""
    if endpoint.model == PRACTICE_MODEL:
        return True
    if endpoint.provider is Provider.CUSTOM and _is_local(endpoint.url):
        with suppress(httpx.HTTPError, httpx.InvalidURL):
            health = httpx.get(httpx.URL(endpoint.url).join("/health"), timeout=2, trust_env=False)
            return PRACTICE_MODEL in health.text
    return False


def _brain(network: Network) -> Iterator[StartupProblem]:
    endpoint, keys_of_jev = configured_endpoint(), "TYPESAFE_API_KEY or OPENROUTER_API_KEY"
    if endpoint is None:
        yield StartupProblem("judge", "No judge is set, so nothing would be decided.", f"Set {keys_of_jev}.")
    elif _is_practice_judge(endpoint):
        fix = f"Unset JEV_URL and JEV_MODEL, and set {keys_of_jev}."
        yield StartupProblem("judge", "The practice judge decides only on the practice network.", fix)
    if not settings.BRAIN_KEYSTORE:
        yield StartupProblem(
            "brain key", "The brain has no key.", "Set BRAIN_KEYSTORE and BRAIN_KEYSTORE_PASSWORD."
        )
    if _is_local(settings.PORTAL_URL) and network.brain and not _is_local(network.brain):
        sentence = "Decisions would go on the chain, for good, with links that only this machine can open."
        yield StartupProblem("address", sentence, f"Set PORTAL_URL to {network.brain}.")


def _keys(about: str, variables: str, open_keys: Callable[[], list[Signer]]) -> Iterator[StartupProblem]:
    try:
        addresses = [signer.address for signer in open_keys()]
    except KeystoreError as error:
        yield StartupProblem(about, str(error), f"Check {variables}.")
        return
    for address in filter(accounts.BY_ADDRESS.__contains__, addresses):
        sentence = f"{checksum(address)} is a development key, which the whole world knows."
        yield StartupProblem(about, sentence, f"Make a new key, and check {variables}.")


def _watcher() -> list[Signer]:
    return [Signer.from_keystore(settings.WATCHER_KEYSTORE, settings.WATCHER_KEYSTORE_PASSWORD)]


def startup_problems(
    network: Network, processes: Collection[Process], *, opens_keys: bool = True
) -> Iterator[StartupProblem]:
    yield from _network(network)
    if network.practice:
        return
    if Process.WEB in processes:
        yield from _web()
    if Process.BRAIN in processes and network.operated:
        yield from _brain(network)
        if opens_keys and settings.BRAIN_KEYSTORE:
            variables = "BRAIN_KEYSTORE, HOUSE_KEYSTORES and their passwords"
            yield from _keys("brain key", variables, lambda: keys.signers(network))
    if (
        Process.FOLLOW in processes
        and network.operated
        and not (settings.ALERT_URLS or settings.ALERTS_DECLINED)
    ):
        yield StartupProblem(
            "alerts",
            "Nobody would hear of a queued change or a stolen key.",
            "Set ALERT_URLS to where alerts should go, or to `none` to do without them.",
        )
    if Process.FOLLOW in processes and opens_keys and settings.WATCHER_KEYSTORE:
        yield from _keys("watcher key", "WATCHER_KEYSTORE and its password", _watcher)


def require_fit_to_start(*processes: Process, opens_keys: bool = True) -> None:
    """Raises `ImproperlyConfigured`, with every reason at once."""
    try:
        network = current_network()
    except NetworkError as error:
        if settings.NETWORK == "practice":
            return  # `up` starts its processes while it is still deploying the contracts
        raise ImproperlyConfigured(str(error)) from None
    if found := [
        f"{each.sentence} {each.fix}" for each in startup_problems(network, processes, opens_keys=opens_keys)
    ]:
        raise ImproperlyConfigured("\n".join(["Refusing to start.", *found]))
