"""Workers, a poster and an agent that use a running practice network with commands alone."""

import asyncio
import csv
import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from mcp import Client, StdioServerParameters

from portal.checkout import ROOT
from tests.support.keystores import PASSWORD
from tests.support.outsider import DAY, Outsider
from tests.support.product import wait_for

HOUSE_TASKS_A_DAY, TO_BE_PROVEN = 5, 3
APPLICATION = ("about=Writes Python.", "stake=500 BRAIN")
LEVELS = ["Right", "Wrong"]
TERMS = ("--bounty", "1 USDG", "--duration", "1 day")
CHECKS = "Write `square()`.\n\n```python checks\nassert square() == {{ n }} ** 2\n```"
# It squares the number in a title, and leaves house tasks to the practice solver.
PROGRAM = """
import json, subprocess, sys
task = json.load(sys.stdin)
if task["title"].startswith("Square "):
    print(f"```python\\ndef square():\\n    return {int(task['title'].split()[1]) ** 2}\\n```")
else:
    subprocess.run([sys.executable, "-m", "portal.practice.solver"], input=task["prompt"], text=True)
"""


class User:
    """Someone with a new key, a folder of their own and the portal's URL."""

    def __init__(self, product, name):
        self.product, self.folder = product, product.folder / name
        self.folder.mkdir()
        self.env = {
            "PATH": product.env["PATH"],
            "PYTHONPATH": str(ROOT),
            "PORTAL_DATA": str(self.folder / "data"),
            "KEYSTORE_PASSWORD": PASSWORD,
        }
        self.with_key = ("--portal", product.url, "--keystore", str(self.folder / "key.json"))
        self.address = self.run("key", "new", "key.json")["address"]
        self.sign("send", "faucet")

    def run(self, *arguments):
        ran = self.product.run(*arguments, "--json", cwd=self.folder, env=self.env)
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout)

    def sign(self, *arguments):
        return self.run(*arguments, *self.with_key, "--yes")

    def me(self):
        return self.run("me", "--portal", self.product.url, "--address", self.address)

    @contextmanager
    def running(self, *arguments):
        """The command runs until the block ends, and then gets kill -9."""
        command = [*self.product.command, *arguments]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def transactions(self):
        return Outsider(self.product).w3.eth.get_transaction_count(self.address)

    def post_with_a_kill(self, name, count):
        """Post a table of numbers, kill the command once it has sent some, and run it again."""
        lines = "".join(f"order-{n},{n}\n" for n in range(count))
        (self.folder / name).write_text(f"id,n\n{lines}")
        brief = {"title": "Square {{ n }}", "brief": CHECKS, "levels": LEVELS, "passIndex": 0}
        (self.folder / "brief.json").write_text(json.dumps(brief))
        post, eth = ("post", "--brief", "brief.json", "--rows", name, *TERMS), Outsider(self.product).w3.eth
        some = self.transactions() + 1 + count // 4
        with self.running(*post, *self.with_key, "--yes") as first:
            wait_for(lambda: first.poll() or eth.get_transaction_count(self.address) >= some, every=0.02)
        return self.sign(*post)

    def results(self, name, *options):
        self.run("results", "--portal", self.product.url, "--rows", name, "--out", "out.csv", *options)
        with (self.folder / "out.csv").open(encoding="utf-8-sig", newline="") as table:
            return list(csv.DictReader(table))

    def post_as_an_agent(self, *options):
        """Through the official MCP client: a task's result, and the answer to a second post."""
        command, *arguments = *self.product.command, "mcp", *self.with_key, *options
        server = StdioServerParameters(command=command, args=arguments, env=self.env)
        task = {"title": "Square 12", "brief": CHECKS.replace("{{ n }}", "12"), "levels": LEVELS}
        task["bounty"] = "1 USDG"

        async def session():
            async with Client(server) as client:
                number = (await client.call_tool("post_task", task)).structured_content["task"]
                waited = await client.call_tool("wait_for_task", {"task": number, "seconds": 120})
                return waited.structured_content, await client.call_tool("post_task", task)

        return asyncio.run(session())


@contextmanager
def proven_workers(product):
    """Two new keys that have joined an empty network, run `work`, and have been paid for house tasks."""
    chain = Outsider(product)

    def count(path, **filters):
        return len(product.get(f"/api/v1/{path}/", params=filters).json()["results"])

    workers = [User(product, name) for name in ("first", "second")]
    with ExitStack() as stack:
        # The practice judge cannot choose between workers with the same record and price.
        for worker, price in zip(workers, ("price=0.1 USDG", "price=0.2 USDG"), strict=True):
            worker.sign("send", "join", f"name={worker.folder.name}", price, *APPLICATION)
            work = ("work", *worker.with_key, "--input", "json", "--", sys.executable, "-c", PROGRAM)
            stack.enter_context(worker.running(*work))
        wait_for(lambda: count("changes") == len(workers))
        chain.skip(DAY)
        wait_for(lambda: count("tasks", status="graded") == HOUSE_TASKS_A_DAY, every=0.25, seconds=180)
        chain.skip(DAY + 60)
        wait_for(lambda: count("tasks", status="paid") == HOUSE_TASKS_A_DAY, every=0.25)
        wait_for(lambda: count("tasks", status="graded"), every=0.25)
        chain.skip(DAY)
        wait_for(lambda: count("tasks", status="paid") == len(workers) * TO_BE_PROVEN, every=0.25)
        yield workers
