"""The steps that the sample history is made of: an account acts, the brain answers, and time passes."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from django.conf import settings

from decisions.documents import result
from decisions.documents.brief import Brief
from decisions.documents.evidence import Check, Evidence, Execution, FailedTest
from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.documents.result import result_hash
from decisions.documents.seals import unseal
from decisions.sandbox import limits
from decisions.sandbox.examine import Findings
from governance.archive import briefs, results, sealed
from governance.brain import house_tasks
from governance.brain.asking import ask_for, stop
from governance.brain.tasks import opener_round
from governance.brain.worker import run_next_job
from governance.chain.calls import Call
from governance.chain.identifiers import worker_address
from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.chain.units import DAY
from governance.guardian import objections
from governance.mirror.follower import Follower
from governance.models import Ask, Change, Cursor, Job, Proposal, Task
from governance.models.decisions import Stage
from governance.models.sets import row_id
from governance.models.tasks import Status
from governance.scheduling.jobs import SANDBOX
from portal.practice import clock
from portal.practice.market import MarketDriver
from portal.practice.solver import solve
from portal.practice.workers import CARELESS

LEFT_WAITING = (
    "The sample history stops here, to show a task at this step. The judge is not asked, and what stands now"
    " stays when the time is up."
)


class HistoryBuilder:
    """Runs the mirror and the brain in this thread, after each action, until they have nothing to do."""

    def __init__(self, network: Network) -> None:
        self.network, self.node = network, node_for(network)
        self.market, self.follower = MarketDriver(network, self.node), Follower(network, self.node)
        self._minutes = Random(7)

    def let_the_brain_work(self) -> None:
        busy = True
        while busy:
            busy = self.follower.catch_up()
            for queue in settings.QUEUE_THREADS:
                while self._run_job(queue):
                    busy = True
            busy = busy or house_tasks.wake_if_wanted(self.network)

    def _run_job(self, queue: str) -> bool:
        if queue == SANDBOX:
            stand_in_for_the_sandbox(Cursor.load().now)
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
        number = self.market.post_brief(brief.encode(), bounty, self.node.now() + lasts, poster)
        if bar:
            self.market.send(self.market.board.call("raiseGradeBar", number, bar), poster)
        return self._after(number)

    def deliver(self, task: Task, text: str, *, uploaded: bool = True) -> Task:
        self.pause()
        text_hash = result_hash(text)
        if uploaded:
            results.store_result(task, text, text_hash)
        self.market.deliver(task.number, text_hash, results.result_uri(text_hash))
        return self._after(task.number)

    def dispute(self, task: Task, *, ruled: bool = True) -> Task:
        self.pause()
        self.market.dispute(task.number)
        return self._after(task.number) if ruled else self._left_waiting(task, Stage.RULING)

    def appeal(self, task: Task, *, ruled: bool = True) -> Task:
        self.pause()
        self.market.appeal(task.number)
        return self._after(task.number) if ruled else self._left_waiting(task, Stage.APPEAL)

    def _left_waiting(self, task: Task, step: Stage) -> Task:
        self.follower.catch_up()
        task.refresh_from_db()
        stop(
            ask_for(task.set_number, task.subject, step, results.work_hash(task), opener_round(task)),
            LEFT_WAITING,
        )
        return self._after(task.number)

    def propose(self, call: Call, text: ProposalText | ApplicationText, proposer: str) -> Proposal:
        self.pause()
        number = self.market.send_proposal(call, text.to_uri(), proposer)
        self.let_the_brain_work()
        return Proposal.objects.get(id=row_id(1, number))

    def amend(self, constitution: str, text: ProposalText, proposer: str) -> None:
        """Propose it and, once it is queued, approve it as the guardian."""
        self.pause()
        number = self.market.send_amendment(constitution, text.to_uri(), proposer)
        self.let_the_brain_work()
        self.pause()
        self.market.approve_amendment(Proposal.objects.get(id=row_id(1, number)).changes.get().number)

    def object_to(self, change: Change, reason: str, signer: str) -> None:
        objection = objections.draft(change, signer, reason, self.node, self.node.now())
        signature = self.node.request("personal_sign", "0x" + objection.message.encode().hex(), signer)
        objections.publish(objection, signature, self.node)

    def join(self, worker: str, text: ApplicationText, *, stake: int, price: int) -> None:
        self.market.stake(worker, amount=stake, price=price)
        self.propose(self.market.board.call("setWorkerAllowed", worker, True), text, worker)


def _house_answer(task: Task) -> str:
    """The careless worker gets its first task right, and no other."""
    brief = briefs.fetch_brief(task).text
    right = solve(brief)
    if worker_address(task.model) != CARELESS.address or Task.objects.filter(model=task.model).count() == 1:
        return right
    wrong = solve(brief, slip=True)
    # On some inputs a misread rule makes no difference.
    return wrong if wrong != right else right[: len(right) // 2]


def examine_here(brief: Brief, text: str, sealed_texts: Sequence[str] = ()) -> Findings:
    """What the sandbox would find, for one Python block that prints nothing and checks that are bare asserts.

    The code runs on this interpreter, since a first start does not wait for the sandbox to be built. Only the
    sample's own code and the solver's come here: the history is made before anything is served.
    """
    code, tests = result.python_code(text) or "", unseal(brief.tests_seal, None, sealed_texts).tests
    error = next((each.error for each in _failures(code, brief.python_checks or "")), None)
    checks: Check = "failed" if error else "passed"
    run = Execution(checks, error=error, checks=checks, ran=(1,))
    evidence = Evidence(run, checks, sandbox=limits.VERSION)
    if tests is None:
        return Findings(evidence)
    failed = tuple(_failures(code, tests))
    return Findings(replace(evidence, sealed="failed" if failed else "passed"), failed_tests=failed)


def _failures(code: str, checks: str) -> Iterator[FailedTest]:
    """Each `assert a == b` that the code fails, in the sandbox's words. Any other check must pass."""
    names = {"__name__": "solution"}
    exec(code, names)
    for statement in ast.parse(checks).body:
        source = ast.get_source_segment(checks, statement) or ""
        match statement:
            case ast.Assert(ast.Compare(left, [ast.Eq()], [right])):
                found, expected = (eval(ast.unparse(side), names) for side in (left, right))
                if found != expected:
                    place = f"checks, line {statement.lineno}: {source}"
                    yield FailedTest(source, f"AssertionError: {found!r} != {expected!r}\n{place}")
            case _:
                exec(source, names)


def stand_in_for_the_sandbox(now: int) -> None:
    """Do the sandbox's part of each job in its queue, so that the job's next run finds it done."""
    for job in Job.objects.due(now).filter(queue=SANDBOX):
        task = Task.objects.get(id=job.about.partition(":")[2])
        brief = briefs.fetch_brief(task)
        if task.status == Status.OPEN:
            compile(brief.python_checks or "", "<checks>", "exec")
            Ask.objects.filter(subject=task.subject, stage=Stage.HIRE).update(brief_checked=True)
        else:
            found = examine_here(brief, results.fetch_result(task), sealed.sealed_texts(task, brief))
            results.store_evidence(task, found.evidence, found.failed_tests)
