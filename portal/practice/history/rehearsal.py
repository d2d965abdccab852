"""Runs the sample's code on this interpreter, since a first start does not wait for the sandbox to be built.

Only code from this package and from the solver comes here: the history is made before anything is served.
"""

import traceback

from decisions.documents import result
from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence, Execution
from governance.archive import briefs, results
from governance.models import Ask, Job, Task
from governance.models.decisions import Stage
from governance.models.tasks import Status
from governance.scheduling.jobs import SANDBOX


def examine(brief: Brief, text: str) -> Evidence:
    """What the sandbox would find, for code that prints nothing and a brief with Python checks."""
    source = f"{result.python_code(text)}{brief.python_checks}"
    try:
        exec(compile(source, "<result>", "exec"), {"__name__": "__main__"})
    except Exception as error:
        line = [frame.lineno or 1 for frame in traceback.extract_tb(error.__traceback__)][-1]
        statement = source.splitlines()[line - 1].strip()
        cause = f"{traceback.format_exception_only(error)[-1]}line {line}: {statement}"
        return Evidence(Execution("failed", error=cause, checks="failed"), checks="failed")
    return Evidence(Execution("passed", checks="passed"), checks="passed")


def stand_in_for_the_sandbox(now: int) -> None:
    """Do what each job went to the sandbox's queue for, so that its next look finds it done."""
    for job in Job.objects.due(now).filter(queue=SANDBOX):
        task = Task.objects.get(id=job.about.partition(":")[2])
        brief = briefs.fetch_brief(task)
        if task.status == Status.OPEN:
            compile(brief.python_checks or "", "<checks>", "exec")
            Ask.objects.filter(subject=task.subject, stage=Stage.HIRE).update(brief_checked=True)
        else:
            results.store_evidence(task, examine(brief, results.fetch_result(task)))
