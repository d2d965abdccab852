"""One soak: a network is deployed, `up` operates it under the load, and the gauges are read at intervals."""

import json
import re
import sys
import time
from contextlib import ExitStack, closing

from portal.practice import anvil
from portal.practice.deploying import deploy_network
from tests.soak import gauges
from tests.soak.load import Load
from tests.support.market import Market
from tests.support.operating import Operator
from tests.support.product import Product
from tests.support.receiver import Receiver
from tests.support.safe import Safe
from tests.support.subscribers import Endpoint
from tests.support.system_one import ScriptedSystemOne

SECONDS_A_ROUND = 15


def _start(stack, folder):
    """Returns the running product and its load."""
    chain = Market(deploy_network(stack.enter_context(anvil.running()), ""), folder / "tokens.json")
    jev, endpoint = stack.enter_context(ScriptedSystemOne()), stack.enter_context(Endpoint())
    (folder / "tmp").mkdir()
    env = {
        "JEV_URL": jev.url,
        "RPC_URL": chain.network.rpc,
        "ALERT_URLS": stack.enter_context(closing(Receiver())).url,
        "WEBHOOK_TRUSTED_ORIGINS": endpoint.origin,
        "TMPDIR": folder / "tmp",
        # As with a node that is not on this machine.
        "FOLLOW_INTERVAL": 1,
    }
    product = Product(folder, network=folder / "ours.json", env=env)
    operator = Operator(chain, product)
    market = operator.deploy(
        *("--usdg", chain.usdg.address, "--brain-token", chain.brain_token.address),
        *("--brain", operator.brain, "--guardian", Safe(chain).address, "--watcher", operator.watcher),
        *("--portal-url", f"http://127.0.0.1:{product.port}", "--set", "house-tasks-per-day=10"),
    )
    market.keys = chain.keys
    stack.callback(product.launch().stop)
    return product, Load(market, operator.workers, product.wait_until_ready().url, jev, endpoint)


def _problems(product, load):
    yield from load.failures
    yield from re.findall(r"^.*\n.*Traceback.*$", product.log, re.MULTILINE)[:10]
    if not load.done["deliveries"]:
        yield "No work was delivered, so the figures are those of an idle product."


def soak(folder, seconds, count):
    with ExitStack() as stack:
        product, load = _start(stack, folder)
        began, samples = time.monotonic(), []
        while len(samples) <= count:
            load.round()
            if (elapsed := time.monotonic() - began) >= len(samples) * seconds / count:
                samples.append({"minute": round(elapsed / 60, 1), **gauges.read(product)})
                print(json.dumps(samples[-1]), file=sys.stderr, flush=True)
            time.sleep(SECONDS_A_ROUND - (time.monotonic() - began) % SECONDS_A_ROUND)
        return {
            "problems": list(_problems(product, load)),
            "load": dict(load.done),
            "samples": samples,
        }
