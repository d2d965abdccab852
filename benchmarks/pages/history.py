"""Fills the database that TEST_DATABASE_URL names with as many tasks as the argument says.

One season of a market is played for real, on our contracts with our brain, and then multiplied.
"""

import sys
from contextlib import closing
from copy import copy

import django

if __name__ == "__main__":
    django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.pages.listing import kept_level
from benchmarks.rig import new_market
from benchmarks.seeding import send_all
from decisions.batches import chunks
from governance.advice.figures import count_decisions
from governance.audit.verifier import Verifier
from governance.brain.worker import run_next_job
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.network import Network
from governance.chain.units import checksum
from governance.feed import update_feed
from governance.mirror import ledger
from governance.mirror.follower import Follower
from governance.mirror.treasury import TreasuryFollower
from governance.models import (
    Change,
    Cursor,
    Decision,
    Job,
    Objection,
    Task,
    TreasuryCursor,
    TreasuryEntry,
    UnknownDecision,
)
from governance.models.events import position
from governance.models.objections import objection_key
from governance.models.tasks import Status
from tests.support.chat import ScriptedChat
from tests.support.market import BRAIN, BRIEF, DAY, HOUR, USDG, Market
from tests.support.multiplying import Pattern
from tests.support.system_one import ScriptedSystemOne

TASKS, WORKERS, POSTERS = 50, 5, 4
FEES_SET, OBJECTIONS, TREASURY_DAYS = 300, 1_000, 1_000
TOPICS = ("invoice", "contract", "recipe", "manual", "letter", "survey", "report")
WORK = "The figures are all kept as they were. " * 8
PASSES, FAILS = [0.02, 0.03, 0.95], [0.9, 0.05, 0.05]


class Season:
    def __init__(self, market: Market, jev: ScriptedSystemOne) -> None:
        self.market, self.jev, self.follower = market, jev, Follower(market.network, market.node)
        self.workers = [market.new_account() for _ in range(WORKERS)]
        self.posters = [market.new_account() for _ in range(POSTERS)]

    def think(self) -> None:
        """Until the brain has nothing to do in the next second. A change may wait that long for another."""
        while any([self.follower.catch_up(), *map(run_next_job, settings.QUEUE_THREADS)]) or (
            Job.objects.due(Cursor.load().now + 1).exists()
        ):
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

    def hire_workers(self, first: int, *, house: bool = False) -> list[int]:
        tasks = []
        for number, worker in enumerate(self.workers, first):
            self.jev.answer(checksum(worker))
            tasks.append(self.post(number, house=house))
            self.think()
            assert self.market.hired_account(tasks[-1]) == worker, f"task {tasks[-1]} went to another"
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
        # Three house tasks prove a worker, which then gets paid ones.
        market, tasks = self.market, self.hire_workers(first, house=first < 30)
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
        fees = (self.market.board.call("setFee", 200 + n % 100, self.market.admin) for n in range(FEES_SET))
        self.market.allow(self.workers[0])
        send_all(self.market, ((fee, self.market.executor.address) for fee in fees))
        for fee in (100, 150, 200):
            self.market.propose(self.market.board.call("setFee", fee, self.market.admin))
        self.think()


def _multiply_treasury(network: Network, pattern: Pattern, season: list[TreasuryEntry], copies: int) -> None:
    """The season's movements for each copy, after a deposit that covers them, over `TREASURY_DAYS`."""
    ledger.rewind(1, -1)
    end, deposit = Cursor.load().head_time, max(USDG, -sum(entry.amount for entry in season))
    for batch in chunks(range(copies), 50):
        entries = []
        for number in batch:
            twins = [copy(entry) for entry in (season[0], *season)]
            for twin in twins:
                twin.first_event += position(number * (pattern.end - pattern.start))
                twin.transaction_hash = f"{twin.transaction_hash[:-8]}{number:08x}"
                twin.timestamp = end - (copies - number) * TREASURY_DAYS * DAY // copies
            twins[0].counterparty, twins[0].amount = Market.deployer, deposit
            entries += twins
        with transaction.atomic():
            ledger.append(network, 1, entries, ledger.events_by_transaction(entries))
    TreasuryCursor.objects.update(token_balance=ledger.balance_of(1))


def _object() -> None:
    """Many objections to the last pending change, and so to its proposal. They are not signed."""
    key, now = objection_key(Change.objects.latest("id")), Cursor.load().head_time
    Objection.objects.bulk_create(
        Objection(key=key, signer=f"0x{n:040x}", reason=WORK, signed_at=now, stake=n * BRAIN, announced=True)
        for n in range(1, 1 + OBJECTIONS)
    )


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
        season.think()
        TreasuryFollower(market.network, market.node).catch_up()
        movements = [entry for entry in ledger.entries_of(1).order_by("id") if start < entry.block <= end]
        pattern = Pattern(market.network, [*season.workers, *season.posters], start, end)
        pattern.fill(tasks // TASKS)
        _multiply_treasury(market.network, pattern, movements, tasks // TASKS)
        _object()
        # Copies have no transactions of ours behind them, so the last are taken for forgeries.
        UnknownDecision.objects.all().delete()
        with kept_level():
            while update_feed():
                pass
            count_decisions()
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
