"""A small market's ordinary day, a round at a time."""

import itertools
from collections import Counter
from contextlib import suppress

import httpx

from governance.chain.reverts import Revert
from governance.models.tasks import Status
from portal.practice.solver import solve
from tests.support.market import BRIEF, DAY, HOUR, USDG
from tests.support.subscribers import sign_in_over_http, subscribe_over_http
from tests.support.uploads import upload_over_http

CHECKS = "\n```python checks\nassert prime() == 13\n```"
WORK = "13, take {}.\n```python\ndef prime(): return 13\n```"
PAGES = ("/", "/tasks/", "/decisions/", "/guardian/", "/status/", "/api/v1/tasks/", "/api/v1/events/?after=0")
# The chain's clock skips this far each round, so that windows end and tasks settle.
SKIP = HOUR
RECENT = 40


class Load:
    def __init__(self, market, workers, url, jev, endpoint):
        self.market, self.url, self.jev = market, url, jev
        self.portal = httpx.Client(base_url=url, trust_env=False, timeout=60)
        self.done, self.failures, self._rounds = Counter(), [], itertools.count(1)
        for worker in workers:
            market.stake(worker)
        for account in (market.poster, *workers):
            subscribe_over_http(url, market.keys[account], endpoint)

    def round(self):
        market, number = self.market, next(self._rounds)
        text = f"Write `prime()`, take {number}." + CHECKS * (number % 5 == 0)
        latest = market.post(BRIEF | {"brief": text}, bounty=USDG, duration=DAY)
        self.done["tasks"] += 1
        recent = range(max(latest - RECENT, 1), latest)
        tasks = market.node.read_all([market.board.call("get", each) for each in recent])
        for each, task in zip(recent, tasks, strict=True):
            with suppress(Revert):
                self._work_on(each, task)
        for path in (*PAGES, f"/tasks/{max(latest - 2, 1)}/", f"/search/?q=take+{number}"):
            self._read(path)
        sign_in_over_http(self.url, market.keys[market.poster]).close()
        self.done["sign-ins"] += 1
        if number % 10 == 0:
            self.jev.fail(529)
            self.done["failures of Jev"] += 1
        if number % 12 == 0:
            fee = market.board.call("setFee", 200 + number // 12 % 100, market.executor.address)
            market.propose(fee, {"title": f"Proposal {number}", "rationale": "It serves the market."})
            self.done["proposals"] += 1
        market.skip(SKIP)

    def _work_on(self, number, task):
        if task["status"] == Status.HIRED:
            is_house = task["poster"] != self.market.poster
            text = solve(self._brief_of(number)) if is_house else WORK.format(number)
            reply = upload_over_http(self.portal, self.market, number, task, text)
            if reply.is_success:
                self.market.submit(number, text, uri=reply.json()["uri"])
                self.done["house deliveries" if is_house else "deliveries"] += 1
        elif task["status"] == Status.GRADED and number % 10 == 0:
            self.market.dispute(number)
            self.done["disputes"] += 1

    def _brief_of(self, number):
        return self.portal.get(f"/api/v1/tasks/{number}/").json()["brief"]["brief"]

    def _read(self, path):
        self.done["page loads"] += 1
        if (status := self.portal.get(path).status_code) >= 500:
            self.failures.append(f"{path} answered {status}.")
