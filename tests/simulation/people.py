"""Posters, workers, proposers, a guardian and a passer-by, each acting at random on what the chain shows."""

import itertools
import math
from contextlib import suppress

import httpx

from decisions.documents.result import result_hash
from governance.chain.identifiers import worker_address
from governance.chain.reverts import Revert
from governance.models.tasks import Status
from portal.practice import accounts
from tests.simulation.house import HOUSE
from tests.simulation.judge import ORDINARY, SECRET
from tests.support.market import BRIEF, HOUR, USDG
from tests.support.uploads import proven, upload_over_http

POSTERS = [each.address for each in (accounts.POSTER, *accounts.SAMPLE_POSTERS[:2])]
# One disputes and appeals whatever goes against it. No work for the other is ever accepted.
DISPUTER, UNWINNABLE = POSTERS[1:]
WORKERS = [each.address for each in (accounts.WORKER, *accounts.SAMPLE_WORKERS)]
NEWCOMER = accounts.SAMPLE_POSTERS[2].address
CHECKS = "\n```python checks\nassert prime() == 13\n```"
MOST_OPEN = 8
RECENT = 40
AWAITED = (Status.HIRED, Status.SUBMITTED, Status.DISPUTED, Status.APPEALED)


class People:
    def __init__(self, chain, portal, random):
        self.chain, self.market, self.portal, self.random = chain, chain.market, portal, random
        self.numbers = itertools.count(1)
        self.leaks, self.in_emergency, self.posted = [], False, 0
        self._settled, self.has_secrets = set(), False
        self._work, self._with_checks = {}, set()

    def found(self):
        """Five proven workers, and one that has yet to apply."""
        for worker in WORKERS:
            proven(self.market, worker)
        self.market.stake(NEWCOMER, amount=2_000 * 10**18)
        for worker in WORKERS:
            # Enough to stay above the minimum through a few lost disputes.
            self.market.stake(worker, amount=5_000 * 10**18)

    def tasks(self):
        """The latest, and any earlier one that has not been seen to settle."""
        board = self.market.board
        with self.chain.lock:
            count = self.market.read(board.call("count"))
            self.posted = max(self.posted, count - 3 * len(WORKERS))
            numbers = [each for each in range(1, count + 1) if each not in self._settled]
            states = self.market.node.read_all([board.call("get", each) for each in numbers])
        found = dict(zip(numbers, states, strict=True))
        ended = (Status.PAID, Status.REFUNDED)
        self._settled |= {
            each for each in numbers if each <= count - RECENT and found[each]["status"] in ended
        }
        return found

    def is_paused(self):
        return self.market.read(self.market.board.call("paused"))

    def time_to_spare(self):
        """How far the clock can skip, and leave an hour for each delivery and decision that is owed.

        A fault lasts seconds, and a skip must not make it an outage of hours.
        """
        owed = [number for number, task in self.tasks().items() if task["status"] in AWAITED]
        return min(
            (self.market.step_ends_at(each) - self.market.now() - HOUR for each in owed), default=math.inf
        )

    def let_time_pass(self):
        with self.chain.lock:
            if not self.in_emergency:
                self.chain.skip(max(min(self.random.randrange(2 * HOUR), self.time_to_spare()), 0))

    def step(self):
        tasks = self.tasks()
        for number, task in tasks.items():
            if task["status"] == Status.HIRED and self.random.random() < 0.6:
                self.deliver(number, task)
            elif task["poster"] == DISPUTER:
                self._contest(number, task)
        # Those that nobody can be hired for stay open until they expire, and would hold up all posting.
        waiting = sum(
            task["status"] == Status.OPEN and task["poster"] != UNWINNABLE for task in tasks.values()
        )
        acts = {
            self.post: 10 * (waiting < MOST_OPEN),
            lambda: self._on_one(tasks, Status.GRADED, self.market.dispute): 3,
            lambda: self._on_one(tasks, Status.RULED, self.market.appeal): 2,
            lambda: self._on_one(tasks, Status.GRADED, self._finalize): 1,
            self._propose: 2,
            self._apply: 0.5,
            self._guard: 0 if self.in_emergency else 1.5,
        }
        for act in self.random.choices(list(acts), list(acts.values()), k=4):
            with self.chain.lock, suppress(Revert):
                act()
        self._pry(tasks)

    def _contest(self, number, task):
        market = self.market
        with self.chain.lock, suppress(Revert):
            if task["status"] == Status.GRADED and task["accepted"]:
                market.dispute(number, DISPUTER)
            elif (
                task["status"] == Status.RULED and market.read(market.board.call("appealOf", number))["pays"]
            ):
                market.appeal(number)

    def _on_one(self, tasks, status, act):
        """A house model's key is the product's, so nobody here disputes or appeals with it."""
        numbers = [
            number
            for number, task in tasks.items()
            if task["status"] == status and task["payee"] not in HOUSE
        ]
        if numbers and self.market.task(number := self.random.choice(numbers))["status"] == status:
            act(number)

    def post(self):
        has_checks = self.random.random() < 0.2
        text = f"Write `prime()`, take {next(self.numbers)}." + CHECKS * has_checks
        bounty = self.random.randrange(USDG, 20 * USDG)
        duration, poster = (
            self.random.randrange(4 * HOUR, 24 * HOUR),
            self.random.choices(POSTERS, (2, 2, 1))[0],
        )
        number = self.market.post(BRIEF | {"brief": text}, bounty=bounty, duration=duration, poster=poster)
        if poster == UNWINNABLE and self.random.random() < 0.2:
            self.market.send(self.market.board.call("raiseGradeBar", number, 10_000), poster)
        if has_checks:
            self._with_checks.add(self.market.task(number)["briefHash"])

    def _write(self, task):
        # A house task's work is public from its grade on, whatever the grade.
        is_secret = task["poster"] == UNWINNABLE or (
            task["poster"] in POSTERS and (self.random.random() < 0.15 or not self.has_secrets)
        )
        word = SECRET if is_secret else ORDINARY
        text = f"13, says the {word} ({next(self.numbers)})."
        if task["briefHash"] in self._with_checks:
            answer = self.random.choice([13, 13, 12])
            text += f'\n```python\nprint("{word}")\ndef prime(): return {answer}\n```'
        return text

    def deliver(self, number, task):
        if not worker_address(task["model"]):
            return
        text = self._work.setdefault((number, task["briefHash"], task["model"]), self._write(task))
        with suppress(httpx.TransportError, Revert):
            reply = upload_over_http(self.portal, self.market, number, task, text)
            with self.chain.lock:
                if reply.is_success and self.market.task(number) == task:
                    self.market.submit(number, text, uri=reply.json()["uri"])
                    self.has_secrets |= SECRET in text

    def _finalize(self, number):
        self.market.send(self.market.board.call("finalize", number), self.market.deployer)

    def _fee(self, bps):
        return self.market.board.call("setFee", bps, self.market.executor.address)

    def _propose(self):
        """The last of these fees breaches a floor."""
        text = {"title": f"Proposal {next(self.numbers)}", "rationale": "It serves the market."}
        self.market.propose(self._fee(self.random.choice([100, 150, 200, 250, 300, 400, 900])), text)

    def _apply(self):
        if not self.market.read(self.market.board.call("workerAllowed", NEWCOMER)):
            self.market.apply_to_work(NEWCOMER, {"name": f"Proposal {next(self.numbers)}", "about": "Sums."})

    def _guard(self):
        market, luck = self.market, self.random.random()
        latest = market.read(market.executor.call("changeCount"))
        if luck < 0.3:
            market.veto(latest)
        elif luck < 0.5:
            market.send(market.executor.call("execute", latest), market.deployer)
        elif luck < 0.55:
            market.pause()
        else:
            self.lift_bars()

    def lift_bars(self):
        market = self.market
        if self.is_paused():
            market.pause(False)
        for call in (self._fee(0), market.board.call("setWorkerAllowed", NEWCOMER, True)):
            if market.read(market.executor.call("vetoed", call.to, call.data[:4])):
                market.send(market.executor.call("clearVeto", call.to, call.data[:4]), market.admin)

    def _pry(self, tasks):
        """Look for secret work while things are going wrong, and not only afterwards."""
        secret = [(key[0], text) for key, text in self._work.items() if SECRET in text and key[0] in tasks]
        if secret:
            number, text = self.random.choice(secret)
            path = self.random.choice(
                [f"/tasks/{number}/", f"/api/v1/tasks/{number}/", f"/records/{result_hash(text)}.txt"]
            )
            with suppress(httpx.TransportError):
                if SECRET in self.portal.get(path).text:
                    self.leaks.append(path)
