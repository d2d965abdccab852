"""The steps of `follow` that look for problems, and tell the operator when each begins and ends."""

import time
from dataclasses import dataclass

from decisions.calls import Failure
from decisions.jev import client
from governance.alerts import Severity, raise_alert
from governance.chain.units import DAY
from governance.models import Alert, Audit, Cursor, Fault, Job
from governance.models.alerts import FaultName
from governance.problems.finding import A_WHILE, Problem, current_problems, failed_attempt

_PREFIX, _OVER = "problem:", ":over"


@dataclass(frozen=True)
class _Announced:
    key: str
    title: str


class ProblemAnnouncer:
    """Alerts once a problem has lasted long enough, again if it worsens or a day passes, and at its end."""

    def __init__(self) -> None:
        # By the problem's name: when it was first seen, by the monotonic clock and by the plain one.
        self._began: dict[str, tuple[float, int]] = {}
        self._announced: dict[str, _Announced] | None = None

    def step(self) -> None:
        if self._announced is None:
            self._announced = _left_open()
        problems = current_problems()
        alerted_here = {each.name: each for each in problems if each.alert_after is not None}
        now = time.monotonic(), time.time_ns()
        self._began = {name: self._began.get(name, now) for name in alerted_here}
        for problem in alerted_here.values():
            self._announce(problem, self._announced)
        for name in self._announced.keys() - {each.name for each in problems}:
            over = self._announced[name]
            raise_alert(
                over.key + _OVER, Severity.INFO, f"Over: {over.title}", "It is well again.", "/status/"
            )
            del self._announced[name]
            # The first answer after an outage need not leave the other questions to wait out their turn.
            if name == "judge":
                Job.objects.filter(cause="judge").wake()

    def _announce(self, problem: Problem, announced: dict[str, _Announced]) -> None:
        steady, stamp = self._began[problem.name]
        lasted = time.monotonic() - steady
        key = f"{_PREFIX}{problem.name}:{stamp}:{problem.severity}:{lasted // DAY:.0f}"
        last = announced.get(problem.name)
        if lasted >= (problem.alert_after or 0) and (last is None or last.key != key):
            title = problem.sentence.removesuffix(".")
            raise_alert(key, problem.severity, title, f"{problem.detail} {problem.fix}".strip(), "/status/")
            announced[problem.name] = _Announced(key, title)


def _left_open() -> dict[str, _Announced]:
    """The problems that were announced before a restart, and whose end was not."""
    alerts = Alert.objects.under(_PREFIX).order_by("id").values_list("key", "title")
    latest = {key.split(":")[1]: _Announced(key, title) for key, title in alerts}
    return {name: each for name, each in latest.items() if not each.key.endswith(_OVER)}


def try_the_judge() -> None:
    """If the judge failed and no question is left to show that it is back, ask it a tiny one."""
    failed = failed_attempt(Audit.load())
    is_unknown = failed and not Job.objects.filter(cause="judge").exists()
    if failed and is_unknown and not isinstance(client.ask_trial_question(), Failure):
        Audit.note(judge_answered_after=failed.id)


class WorkerWatch:
    """Notes when a queue has had jobs due for a while, and nobody has begun any of them."""

    def __init__(self) -> None:
        # By queue: the last lease on each of its due jobs, and since when none has changed.
        self._unchanged: dict[str, tuple[set[str], float]] = {}

    def step(self) -> None:
        cursor, now = Cursor.load(), time.monotonic()
        due: dict[str, set[str]] = {}
        if not cursor.is_behind:
            waiting = Job.objects.due(cursor.now).exclude(queue__in=Job.objects.leased().values("queue"))
            for queue, about, owner in waiting.values_list("queue", "about", "lease_owner"):
                due.setdefault(queue, set()).add(f"{about} {owner}")
        earlier, self._unchanged = self._unchanged, {}
        for queue, jobs in due.items():
            before, since = earlier.get(queue, (jobs, now))
            self._unchanged[queue] = jobs, since if before <= jobs else now
        is_stalled = any(now - since >= A_WHILE for _, since in self._unchanged.values())
        Fault.note(FaultName.WORKERS, is_present=is_stalled)
