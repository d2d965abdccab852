"""An operator who deploys and runs a network with the real commands."""

import subprocess
import sys
from dataclasses import replace

from governance.chain.network import load_network
from portal.checkout import ROOT
from portal.practice.anvil import free_port
from tests.support.keystores import PASSWORD, keystore
from tests.support.market import Market
from tests.support.product import wait_for

SOLVER = (sys.executable, "-m", "portal.practice.solver")


class Operator:
    """Has two tokens, a Safe, fresh keys and a Jev key."""

    def __init__(self, market, product):
        self.market, self.product, self.file = market, product, product.env["PORTAL_NETWORK"]
        self.deployer, self.brain, self.watcher, *self.workers = (market.new_account() for _ in range(5))
        self.printed, self.working = "", []
        product.port = free_port()
        product.env |= {
            "BRAIN_KEYSTORE": self.keystore(self.brain),
            "WATCHER_KEYSTORE": self.keystore(self.watcher),
            **dict.fromkeys(
                ("KEYSTORE_PASSWORD", "BRAIN_KEYSTORE_PASSWORD", "WATCHER_KEYSTORE_PASSWORD"), PASSWORD
            ),
        }

    def keystore(self, address):
        return str(keystore(self.product.folder / f"{address}.json", self.market.keys[address]))

    def deploy(self, *options):
        founders = [word for worker in self.workers for word in ("--worker", worker)]
        done = self.product.run(
            *("deploy", "--keystore", self.keystore(self.deployer), "--out", self.file, "--yes"),
            *("--treasury", 100, "--confirmations", 0, *founders, *options),
        )
        self.printed += done.stdout + done.stderr
        assert done.returncode == 0, self.printed
        network = replace(load_network(self.file), rpc=self.market.network.rpc)
        return Market(network, self.product.folder / "copy.json")

    def work(self, worker):
        options = ("--keystore", self.keystore(worker), "--portal", self.product.url)
        command = [*self.product.command, "work", *options, "--state", self.product.folder / worker]
        self.working.append(
            subprocess.Popen([*command, "--", *SOLVER], env=self.product.env | {"PYTHONPATH": str(ROOT)})
        )

    def stop_work(self):
        for process in self.working:
            process.kill()
            process.wait()


def await_status(market, task, status):
    wait_for(lambda: market.read(market.board.call("count")) >= task, 120, every=0.2)
    wait_for(lambda: market.task(task)["status"] == status, 120, every=0.2)
