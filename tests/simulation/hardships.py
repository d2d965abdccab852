"""What puts honest people's money at risk: a stolen key, a pause, a flood, a failing machine and so on.

Each is a generator that takes one turn with each of the people's steps, while the faults go on.
"""

from contextlib import contextmanager, suppress
from pathlib import Path

import governance.contracts
from governance import provenance
from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.reverts import Revert
from governance.models import Ask
from governance.models.tasks import UNGRADED, Status
from tests.simulation.people import POSTERS, WORKERS
from tests.support.guarding import fee, is_vetoed
from tests.support.market import BRIEF, DAY, HOUR, USDG

FREEZE = Member("Token", "freeze", (Param("account", "address"), Param("frozen", "bool")), ())
_FREEZING = """
frozen: HashMap[address, bool]

@external
def freeze(account: address, frozen: bool):
    self.frozen[account] = frozen
"""
# Turns for which the product is left to meet each state.
A_WHILE = 3
# Three times what the brain's threads can take up at once.
FLOOD = 200


def let_the_issuer_freeze(market):
    """Give the practice USDG what the real one has. Its balances stay."""
    from vyper import compile_code

    source = Path(governance.contracts.__file__).with_name("PracticeToken.vy").read_text()
    debit = "    self.balanceOf[sender] -= amount\n"
    source = source.replace(debit, f"    assert not (self.frozen[sender] or self.frozen[to])\n{debit}")
    code = compile_code(source + _FREEZING, output_formats=["bytecode_runtime"])["bytecode_runtime"]
    immutables = market.node.request("eth_getCode", market.usdg.address, "latest")[-128:]
    market.node.request("anvil_setCode", market.usdg.address, code + immutables)


class Hardships:
    def __init__(self, world):
        self.chain, self.market, self.people = world.chain, world.market, world.people
        self.world, self.machine, self.flooder = world, world.machine, world.market.new_account()
        # The subject of the task that was posted behind the flood.
        self.bystander = None
        self.wants_calm = False
        self.features = world.market.contracts.features
        self.forged, self.frozen, self.met = set(), set(), []
        self.forged_changes, self.are_over, self.awaits = set(), False, ""
        self._hardships = (
            self.stolen_key,
            self.wrong_clock,
            self.full_disk,
            self.pause_across_deadlines,
            self.flood,
            self.frozen_addresses,
        )
        self.names = [each.__name__.replace("_", " ") for each in self._hardships]
        self._turns = self._all()

    def step(self):
        with self.chain.lock:
            self.are_over = next(self._turns, True) is True

    def _all(self):
        for hardship, name in zip(self._hardships, self.names, strict=True):
            yield from hardship()
            self.met.append(name)

    def _until(self, what, has_happened):
        self.awaits = f"It waits for {what}."
        while not has_happened():
            yield
        self.awaits = ""

    def _task_that(self, is_wanted):
        while not (found := [each for each in self.people.tasks().values() if is_wanted(each)]):
            yield
        return found[-1]

    @contextmanager
    def _emergency(self):
        """The guardian does nothing at random, and no time is skipped but here."""
        self.people.lift_bars()
        self.people.in_emergency = True
        yield
        self.people.in_emergency = False
        self.chain.make_final()

    def _skip_a_while(self, seconds):
        self.chain.skip(seconds)
        self.chain.make_final()
        yield from [None] * A_WHILE

    def stolen_key(self):
        market = self.market
        yield from self._task_that(lambda task: task["status"] == Status.GRADED)
        with self._emergency():
            change, cash_in = self._forge()
            yield from self._until("the watcher's veto", lambda: is_vetoed(market, change))
            if not self.features.voiding:
                return
            yield from self._until("the watcher's pause", self.people.is_paused)
            market.pause()
            yield from self._skip_a_while(DAY)
            for call in cash_in:
                with suppress(Revert):
                    market.send(call, market.deployer)
            market.void(min(self.forged))
            market.pause(False)

    def _forge(self):
        """Returns the thief's change, and the calls by which it would collect."""
        market, before = self.market, self.market.read(self.market.log.call("count"))
        cash_in = []
        for worker, accepts in zip(WORKERS, (True, False), strict=False):
            market.grade(
                task := market.delivered(model=worker, brief=self._brief(), poster=POSTERS[0]), accepts
            )
            cash_in.append(market.board.call("finalize", task))
        if self.features.voiding:
            text = {"title": f"Proposal {next(self.people.numbers)}", "rationale": "It serves the market."}
            proposal = market.propose(fee(market, 175), text)
            cash_in.append(
                market.bonds.call("settle", proposal, market.decide_change(fee(market, 175), False))
            )
        change = market.queue(market.executor.call("transfer", market.poster, USDG))
        self.forged_changes.add(change)
        self.forged |= set(range(before + 1, market.read(market.log.call("count")) + 1))
        self.chain.make_final()
        return change, [*cash_in, market.executor.call("execute", change)]

    def pause_across_deadlines(self):
        yield from self._task_that(lambda task: task["status"] in UNGRADED)
        with self._emergency():
            self.market.pause()
            yield from self._skip_a_while(2 * DAY)
            self.market.pause(False)

    def wrong_clock(self):
        """Work is delivered and graded while the clock is hours ahead, and then hours behind."""
        for set_wrong in (self.machine.put_clock_ahead, self.machine.put_clock_back):
            yield from self._task_that(lambda task: task["status"] in UNGRADED)
            set_wrong()
            yield from [None] * 2 * A_WHILE
            self.machine.set_clock(0)
            yield from [None] * A_WHILE

    def full_disk(self):
        """`follow` must start again meanwhile, and stop a fee that breaches a floor.

        The brain would not queue that, so it is forged.
        """
        market, receiver = self.market, self.world.receiver
        with self._emergency():
            self.machine.set_disk(is_full=True)
            yield from [None] * A_WHILE
            self.world.kill("follow")
            heard, decision = len(receiver.alerts), market.decide_change(fee(market, 950))
            change = market.queue(fee(market, 950), decision)
            self.forged.add(decision)
            self.forged_changes.add(change)
            self.chain.make_final()

            def is_stopped():
                self.machine.set_disk(is_full=True)
                return is_vetoed(market, change) and f"hange {change}" in str(receiver.titles[heard:])

            yield from self._until("a breach's alert and veto, with the disk full", is_stopped)
            self.machine.set_disk(is_full=False)
            yield
            # A child that was being started just then has inherited the limit.
            self.machine.set_disk(is_full=False)

    def flood(self):
        """One account posts many urgent tasks, and someone else posts one behind them.

        No fault strikes until the brain has come to that one, since any may put off a single job.
        """
        market, self.wants_calm = self.market, True
        self.world.mishaps.disarm_all()
        with self._emergency():
            yield from self._until("the product to run", self.world.is_well)
            flood = [
                market.post(self._brief(), bounty=USDG, duration=4 * HOUR, poster=self.flooder)
                for _ in range(FLOOD)
            ]
            self.bystander = market.contracts.task_subject(market.post(self._brief(), poster=POSTERS[0]))
            self.chain.make_final()
            yield from self._until(
                "the task behind the flood", Ask.objects.filter(subject=self.bystander).exists
            )
            self.wants_calm = False
            if not self.features.cancelling:
                # They expire instead. Their poster's ration of hire rounds would outlast the run.
                self.chain.skip(4 * HOUR)
                return
            for number in flood:
                with suppress(Revert):
                    market.cancel(number)

    def _brief(self):
        return BRIEF | {"brief": f"Name a prime, take {next(self.people.numbers)}."}

    def frozen_addresses(self):
        """Both sides of a task that has yet to settle, until `thaw`."""
        task = yield from self._task_that(
            lambda task: task["status"] in (Status.SUBMITTED, Status.GRADED) and task["poster"] in POSTERS
        )
        self.frozen = {task["poster"], task["payee"]}
        self._freeze(True)

    def _freeze(self, frozen):
        for account in self.frozen:
            self.market.send(Call(self.market.usdg.address, FREEZE, (account, frozen)), self.market.deployer)
        self.chain.make_final()

    def thaw(self):
        """Each then claims what the board has kept for it."""
        market = self.market
        self._freeze(False)
        for account in self.frozen if self.features.claims else ():
            if market.read(market.board.call("owed", account)):
                market.send(market.board.call("claim", account), market.deployer)

    def end(self):
        """Mend the machine, in case the product never did what a hardship was waiting for."""
        self.machine.set_clock(0)
        self.machine.set_disk(is_full=False)

    def write_off(self):
        """An old set can neither void a forgery nor pay around a frozen address, so people must give way."""
        self.thaw()
        provenance.vouch(list(provenance.unresolved()))
