"""What the story can do: act as an account, let the brain answer, and let time pass."""

from random import Random

from django.conf import settings

from decisions.documents import data_uri
from decisions.documents.brief import Brief
from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.documents.result import result_hash
from decisions.keccak import keccak_hex
from governance.archive import briefs, results
from governance.brain import house_tasks
from governance.brain.asking import ask_for, stop
from governance.brain.tasks import opener_round
from governance.brain.worker import run_next_job
from governance.chain.calls import Call
from governance.chain.identifiers import worker_address
from governance.chain.network import Network
from governance.chain.units import DAY
from governance.mirror.follower import Follower
from governance.models import Cursor, Proposal, Task
from governance.models.decisions import Stage as Step
from governance.models.sets import row_id
from governance.models.tasks import Status
from governance.scheduling.jobs import SANDBOX
from portal.practice import clock
from portal.practice.acting import Hands
from portal.practice.history import rehearsal
from portal.practice.solver import solve
from portal.practice.workers import CARELESS

LEFT_WAITING = (
    "The sample history stops here, to show a task at this step. The judge is not asked, and what stands now"
    " stays when the time is up."
)


class Stage(Hands):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.board, self.follower = self.contracts.board, Follower(network, self.node)
        self._minutes = Random(7)

    def let_the_brain_work(self) -> None:
        busy = True
        while busy:
            busy = self.follower.catch_up()
            for queue in settings.QUEUE_THREADS:
                while self._attend(queue):
                    busy = True
            busy = busy or house_tasks.wake_if_wanted(self.network)

    def _attend(self, queue: str) -> bool:
        if queue == SANDBOX:
            rehearsal.stand_in_for_the_sandbox(Cursor.load().now)
        return run_next_job(queue)

    def pause(self) -> None:
        """The few minutes that someone takes to act."""
        clock.skip_to(self.node, self.node.now() + self._minutes.randint(120, 600))

    def wait_until(self, moment: int) -> None:
        """Stops at each deadline, and at each midnight for a new day's house tasks."""
        while (now := self.node.now()) < moment:
            clock.skip_to(self.node, clock.next_stop(now, min(moment, (now // DAY + 1) * DAY)) + 2)
            self.let_the_brain_work()
            while task := Task.objects.filter(status=Status.HIRED, house=True).first():
                self.deliver(task, _house_answer(task))

    def _after(self, number: int) -> Task:
        self.let_the_brain_work()
        return Task.objects.get(id=row_id(1, number))

    def post(self, brief: Brief, bounty: int, poster: str, *, lasts: int = DAY, bar: int = 0) -> Task:
        self.pause()
        raw = brief.encode()
        call = self.board.call("post", bounty, self.node.now() + lasts, keccak_hex(raw), data_uri.encode(raw))
        number = self.number_made(self.pay_for(call, poster, self.network.usdg_token, bounty), self.board)
        if bar:
            self.send(self.board.call("raiseGradeBar", number, bar), poster)
        return self._after(number)

    def deliver(self, task: Task, text: str, *, uploaded: bool = True) -> Task:
        self.pause()
        worker, text_hash = worker_address(task.model), result_hash(text)
        assert worker, f"Nobody was hired for the sample's {task}."
        if uploaded:
            results.store_result(task, text, text_hash)
        self.send(self.board.call("submit", task.number, text_hash, results.result_uri(text_hash)), worker)
        return self._after(task.number)

    def dispute(self, task: Task, *, ruled: bool = True) -> Task:
        """As the side that the grade went against."""
        self.pause()
        self.send(self.board.call("dispute", task.number), task.poster if task.accepted else task.deliverer)
        return self._after(task.number) if ruled else self._left_waiting(task, Step.RULING)

    def appeal(self, task: Task, *, ruled: bool = True) -> Task:
        self.pause()
        loser = task.poster if task.ruling_pays else task.deliverer
        self.pay_for(
            self.board.call("appeal", task.number), loser, self.network.usdg_token, task.bond_to_appeal
        )
        return self._after(task.number) if ruled else self._left_waiting(task, Step.APPEAL)

    def _left_waiting(self, task: Task, step: Step) -> Task:
        self.follower.catch_up()
        task.refresh_from_db()
        stop(
            ask_for(task.set_number, task.subject, step, results.work_hash(task), opener_round(task)),
            LEFT_WAITING,
        )
        return self._after(task.number)

    def put_to_the_judge(self, call: Call, text: ProposalText | ApplicationText, proposer: str) -> Proposal:
        self.pause()
        number = self.propose(call, text, proposer)
        self.let_the_brain_work()
        return Proposal.objects.get(id=row_id(1, number))

    def join(self, worker: str, text: ApplicationText, *, stake: int, price: int) -> None:
        self.pay_for(
            self.contracts.staking.call("stake", stake, price), worker, self.contracts.brain_token, stake
        )
        self.put_to_the_judge(self.board.call("setWorkerAllowed", worker, True), text, worker)


def _house_answer(task: Task) -> str:
    """The careless worker gets its first task right, and no other."""
    brief = briefs.fetch_brief(task).text
    right = solve(brief)
    if worker_address(task.model) != CARELESS.address or Task.objects.filter(model=task.model).count() == 1:
        return right
    wrong = solve(brief, slip=True)
    # On some inputs a misread rule makes no difference.
    return wrong if wrong != right else right[: len(right) // 2]
