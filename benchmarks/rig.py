"""What a benchmark runs on: the real product, its own anvil, and PostgreSQL and Redis if it wants them."""

import atexit
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from governance.chain.identifiers import HOUSE_MODEL_NAMES
from portal.checkout import ROOT
from portal.practice import anvil
from portal.practice.deploying import deploy_network
from tests.support.chat import ScriptedChat
from tests.support.market import Market
from tests.support.product import Product, stopped_product
from tests.support.system_one import ScriptedSystemOne

EMBEDDED, SERVICES = "SQLite", "PostgreSQL"
PACING_LIFTED = {"JEV_REQUESTS_PER_MINUTE": 10**7, "JEV_TOKENS_PER_SECOND": 10**9}
JUDGE_SECONDS = 0.3


def sized(usual: int) -> int:
    """A tenth of it under `--small`."""
    return max(usual // 10, 2) if os.environ.get("BENCH_SMALL") else usual


def house_models(chat: ScriptedChat) -> dict[str, object]:
    """The variables with which every house model answers at once, through this provider."""
    chat.always = "13 is a prime between 10 and 20."
    models = {f"HOUSE_MODEL_{name.upper()}": name for name in HOUSE_MODEL_NAMES.values()}
    return {"CHAT_URL": chat.url, "SECOND_GRADER": "off", "HOUSE_DAILY_USD": 10**6, **models}


@contextmanager
def services(**options: str) -> Iterator[dict[str, str]]:
    """PostgreSQL and Redis of our own. Gives the variables that name them."""
    script = ROOT / ".ci" / "services"
    env = os.environ | {"POSTGRES_FSYNC": "on", **options}
    exports = subprocess.check_output([script, "start"], text=True, env=env)
    names = dict(word.split("=", 1) for word in shlex.split(exports) if "=" in word)
    try:
        yield names
    finally:
        subprocess.run([script, "stop"], env=env | names, check=False)


@cache
def start_services() -> None:
    """Start PostgreSQL and Redis until this process ends, unless TEST_DATABASE_URL names a server."""
    if not os.environ.get("TEST_DATABASE_URL"):
        stack = ExitStack()
        os.environ.update(stack.enter_context(services()))
        atexit.register(stack.close)


@contextmanager
def new_market() -> Iterator[Market]:
    """Our contracts on a new anvil."""
    with tempfile.TemporaryDirectory() as folder, anvil.running("--order", "fifo", history=8) as url:
        yield Market(deploy_network(url, "http://127.0.0.1"), Path(folder) / "network.json")


@dataclass(frozen=True)
class Rig:
    market: Market
    product: Product
    jev: ScriptedSystemOne


@contextmanager
def rig(database: str, env: Mapping[str, object] | None = None) -> Iterator[Rig]:
    """A market, a scripted judge, and a product that operates the market once it is started."""
    if database == SERVICES:
        start_services()
    with ExitStack() as stack:
        market = stack.enter_context(new_market())
        jev = stack.enter_context(closing(ScriptedSystemOne()))
        settings = {"JEV_URL": jev.url, "HOUSE_TASKS": "false", **PACING_LIFTED, **(env or {})}
        product = stopped_product(
            stack.enter_context(tempfile.TemporaryDirectory()),
            env=settings,
            network=market.network_file,
            embedded=database == EMBEDDED,
        )
        running = Rig(market, stack.enter_context(product), jev)
        # Workers and verifiers take the brain's address from the network file.
        running.product.port = anvil.free_port()
        url = f"http://127.0.0.1:{running.product.port}"
        market.configure(brain=url, trusted_origins=(url,))
        yield running
