"""Fills the database that TEST_DATABASE_URL names with as many tasks as the argument says.

One season of a market is played for real, on our contracts with our brain, and then multiplied.
"""

import sys
from contextlib import closing

import django

if __name__ == "__main__":
    django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from benchmarks.rig import new_market
from governance.audit.verifier import Verifier
from governance.brain.worker import run_next_job
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.units import checksum
from governance.mirror.follower import Follower
from governance.models import Change, Cursor, Decision, Task
from governance.models.tasks import Status
from tests.support.chat import ScriptedChat
from tests.support.market import BRIEF, DAY, HOUR, USDG, Market
from tests.support.multiplying import Pattern
from tests.support.system_one import ScriptedSystemOne

TASKS, WORKERS, POSTERS = 50, 5, 4
TOPICS = ("invoice", "contract", "recipe", "manual", "letter", "survey", "report")
WORK = "The figures are all kept as they were. " * 8
PASSES, FAILS = [0.02, 0.03, 0.95], [0.9, 0.05, 0.05]


class Season:
    def __init__(self, market: Market, jev: ScriptedSystemOne) -> None:
        self.market, self.jev, self.follower = market, jev, Follower(market.network, market.node)
        self.workers = [market.new_account() for _ in range(WORKERS)]
        self.posters = [market.new_account() for _ in range(POSTERS)]

    def think(self) -> None:
        while any([self.follower.catch_up(), *map(run_next_job, settings.QUEUE_THREADS)]):
            pass

    def post(self, number: int, *, house: bool = False) -> int:
        topic = TOPICS[number % len(TOPICS)]
        text = f"Summarise the {topic} below in three sentences, and keep every figure. " * 6
        brief = BRIEF | {"title": f"Summarise {topic} {number}", "brief": text}
        if house:
            return self.market.post_house_task(brief)
        # One poster is the same in every season, and so comes to have a long history.
        return self.market.post(brief, poster=[self.market.poster, *self.posters][number % (POSTERS + 1)])

    def deliver(self, tasks: list[int], answer: list[float]) -> None:
        self.jev.answer(answer)
        for task in tasks:
            self.market.submit(task, f"Summary {task}. {WORK}")
        self.think()

    def commission(self, numbers: range, answer: list[float]) -> list[int]:
        """Paid tasks, which a house model is hired for and delivers."""
        self.jev.answer(answer)
        tasks = [self.post(number) for number in numbers]
        self.think()
        return tasks

    def hire_workers(self, first: int) -> list[int]:
        tasks = []
        for number, worker in enumerate(self.workers, first):
            self.jev.answer(checksum(worker))
            tasks.append(self.post(number, house=True))
            self.think()
        return tasks

    def govern(self) -> None:
        market = self.market
        for worker in self.workers:
            market.stake(worker)
            market.apply_to_work(worker, {"name": "Summariser", "about": "Summarises documents."})
        self.think()
        payment = market.executor.call("transfer", market.poster, USDG)
        market.propose(payment, proposer=self.posters[0])
        self.think()
        market.veto(Change.objects.latest("id").number)
        market.send(market.executor.call("clearVeto", payment.to, payment.data[:4]), market.admin)
        self.jev.answer("keep")
        market.propose(market.board.call("setFee", 500, self.posters[1]))
        self.think()
        self.jev.answer("adopt")
        market.skip(3 * HOUR)
        self.think()

    def trade(self, first: int) -> None:
        """Ten tasks. Most are disputed and some appealed, which makes three decisions a task."""
        market, tasks = self.market, self.hire_workers(first)
        self.deliver(tasks[:4], PASSES)
        self.deliver(tasks[4:], FAILS)
        self.jev.answer("claude" if first % 20 else "gpt")
        tasks += self.commission(range(first + 5, first + 8), PASSES)
        tasks += self.commission(range(first + 8, first + 10), FAILS)
        for step, chosen, answer in (
            (market.dispute, tasks[4:], "pay"),
            (market.appeal, tasks[7:], "refund"),
        ):
            self.jev.answer(answer)
            for task in chosen:
                step(task)
            self.think()
        market.skip(DAY + HOUR)
        self.think()

    def play(self) -> None:
        self.govern()
        for first in range(0, TASKS, 10):
            self.trade(first)
        assert not Task.objects.exclude(status__in=(Status.PAID, Status.REFUNDED)).exists()

    def leave_unfinished(self) -> None:
        """What is under way today: tasks at several steps, and changes that wait."""
        self.commission(range(4), PASSES)
        self.commission(range(4, 8), FAILS)
        self.hire_workers(8)
        for fee in (100, 150, 200):
            self.market.propose(self.market.board.call("setFee", fee, self.market.admin))
        self.think()


def make(tasks: int) -> None:
    call_command("migrate", verbosity=0)
    with new_market() as market, closing(ScriptedSystemOne()) as jev, closing(ScriptedChat()) as chat:
        settings.NETWORK, settings.JEV_URL, settings.CHAT_URL = str(market.network_file), jev.url, chat.url
        settings.HOUSE_MODELS = {name: [(name, None)] for name in HOUSE_MODEL_NAMES.values()}
        settings.HOUSE_TASKS, settings.SECOND_GRADER, chat.always = False, "off", WORK
        season = Season(market, jev)
        season.think()
        start = market.head()
        season.play()
        end = market.head()
        season.leave_unfinished()
        Verifier(market.network, market.node).step()
        pattern = Pattern(market.network, [*season.workers, *season.posters], start, end)
    pattern.fill(tasks // TASKS)
    Cursor.objects.update(current_at=2**40)
    # Every decision has its verdict, so this only counts them.
    Verifier(market.network, market.node).step()
    assert Decision.objects.count() >= 3 * tasks
    if connection.vendor == "postgresql":
        # As its autovacuum would. Nothing analyses SQLite in a running portal, so nothing does here.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")


if __name__ == "__main__":
    make(int(sys.argv[1]))
