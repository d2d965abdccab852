"""Everything that one simulation runs, started and stopped together."""

import os
from contextlib import ExitStack, closing, suppress
from random import Random

import httpx
from django.conf import settings
from django.db import OperationalError, connection

from portal.practice import anvil
from portal.practice.deploying import deploy_network
from tests.simulation import stack
from tests.simulation.chain import Chain
from tests.simulation.hardships import Hardships, let_the_issuer_freeze
from tests.simulation.house import HOUSE, MODELS, Provider
from tests.simulation.judge import Judge
from tests.simulation.machine import Machine
from tests.simulation.mishaps import Mishaps
from tests.simulation.people import NEWCOMER, POSTERS, WORKERS, People
from tests.simulation.subscribers import Subscribers
from tests.support.guarding import PASSWORD, keystore
from tests.support.market import Market
from tests.support.product import TEST_ONLY, wait_for
from tests.support.receiver import Receiver
from tests.support.system_one import MODEL

PROCESSES = ("web", "follow", "brain.1", "brain.2", "sandbox", "background", "beat")


class FickleReceiver(Receiver):
    def __init__(self, mishaps):
        self.mishaps = mishaps
        super().__init__()

    def next_status(self):
        return 503 if self.mishaps.strikes("alert receiver refuses") else 200


class World(ExitStack):
    def start(self, options, folder):
        seed, self.folder, self.mishaps = options.seed, folder, Mishaps()
        self.machine = Machine(self)
        self._start_servers()
        port = stack.free_port()
        settings.PORTAL_URL = f"http://127.0.0.1:{port}"
        settings.NETWORK = str(folder / "network.json")
        network = deploy_network(self.enter_context(anvil.running()), settings.PORTAL_URL)
        self.market = Market(network, folder / "anvil.json")
        if options.contracts == "old":
            self.market.use_old_release()
        let_the_issuer_freeze(self.market)
        self.market.configure(confirmations=seed % 2)
        self.chain = Chain(self.market, self.mishaps)
        self.enter_context(self.chain.public).serving(self.market.network).save(folder / "network.json")
        self.judge = self.enter_context(closing(Judge(Random(f"judge {seed}"), self.mishaps)))
        self.receiver = self.enter_context(closing(FickleReceiver(self.mishaps)))
        self.provider = self.enter_context(Provider(self.mishaps))
        self.subscribers = self.enter_context(Subscribers(self.mishaps))
        self.portal = self.enter_context(
            httpx.Client(base_url=settings.PORTAL_URL, trust_env=False, timeout=5)
        )
        self.people = People(self.chain, self.portal, Random(f"people {seed}"))
        self.hardships = Hardships(self)

        env = self._environment(port) | {"SIMULATION_BUG": options.put_back}
        release = stack.from_procfile("release", folder, env)
        release.keep_running()
        self.callback(release.crash)
        self._found_market()
        assert release.child.wait() == 0, release.log.read_text()
        self.processes = {}
        for name in PROCESSES:
            proxy = self.enter_context(self.chain.proxy_for(name))
            self.processes[name] = stack.from_procfile(name, folder, env | {"RPC_URL": proxy.url})
            self.callback(self.processes[name].crash)
        wait_for(lambda: self.keep_running() or self.is_well(), 300, every=0.5)
        self.subscribers.subscribe(settings.PORTAL_URL, self.market)

    def _start_servers(self):
        """With SQLite there are none, and Celery's messages are files, as under `up`."""
        self.servers, self.redis_url = [], ""
        if connection.vendor == "sqlite":
            return
        redis_port = stack.free_port()
        self.redis_url = f"redis://127.0.0.1:{redis_port}/0"
        self.servers = [
            stack.postgres(self.folder, connection.settings_dict["PORT"]),
            stack.redis(self.folder, redis_port),
        ]
        for server in self.servers:
            self.callback(server.crash)
        self.await_database()

    def await_database(self):
        def connects():
            for server in self.servers:
                server.keep_running()
            connection.close()
            with suppress(OperationalError):
                connection.ensure_connection()
                return True

        wait_for(connects, 120, every=0.2)

    def _found_market(self):
        market = self.market
        holders = (
            *POSTERS,
            *WORKERS,
            NEWCOMER,
            self.hardships.flooder,
            *HOUSE,
            market.proposer,
            market.executor.address,
        )
        self.opening_usdg = {each: market.balance(each) for each in (*holders, market.board.address)}
        self.opening_brain = market.balance(market.proposer, market.brain_token)
        self.people.found()
        # These were made by hand, and have no records.
        self.founding_decisions = market.read(market.log.call("count"))
        self.chain.make_final()
        self.chain.founded_at = market.head()

    def _environment(self, port):
        return {name: value for name, value in os.environ.items() if name not in TEST_ONLY} | {
            "PORT": str(port),
            "PORTAL_URL": settings.PORTAL_URL,
            "PORTAL_DATA": str(self.folder / "data"),
            "PORTAL_NETWORK": settings.NETWORK,
            "SECRET_KEY": "only-for-the-simulation",
            "DATABASE_URL": os.environ["DATABASE_URL"],
            "BROKER_URL": self.redis_url,
            "CACHE_URL": self.redis_url,
            "JEV_URL": self.judge.url,
            "JEV_MODEL": MODEL,
            "CHAT_URL": self.provider.url,
            **{f"HOUSE_MODEL_{each.name.upper()}": "scripted" for each in MODELS},
            "HOUSE_DAILY_USD": "1000",
            "SECOND_GRADER": "off",
            "WEBHOOK_TRUSTED_ORIGINS": self.subscribers.origin,
            "ALERT_URLS": self.receiver.url,
            "WATCHER_KEYSTORE": str(keystore(self.market, self.market.watcher, self.folder / "watcher.json")),
            "WATCHER_KEYSTORE_PASSWORD": PASSWORD,
            "SIMULATION_CLOCK": str(self.machine.clock_file),
            "FOLLOW_INTERVAL": "0.25",
            "RATE_LIMITS": ",".join(f"{name}=0" for name in settings.RATE_LIMITS),
        }

    def is_well(self):
        with suppress(httpx.TransportError):
            return self.has_started() and self.portal.get("/health").is_success

    def keep_running(self):
        """What a platform does: start whatever is not running."""
        for process in self.processes.values():
            process.keep_running()

    def has_started(self):
        return all(each.has_spoken or self.chain.proxies[name].calls for name, each in self.processes.items())

    def kill(self, name):
        was_running = self.processes[name].crash()
        self.chain.proxies[name].calls.clear()
        return was_running
