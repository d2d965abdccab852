"""Looking for work that should have stayed private."""

from governance.models import Alert, Decision, Result, Task
from tests.simulation.judge import SECRET
from tests.support.routes import every_url

# Every route is tried with this many of the tasks. The others have their own pages and records tried.
SWEPT = 2


def _paths(word):
    hashes = [each.hash for each in Result.objects.all() if word.encode() in bytes(each.body)]
    tasks = list(Task.objects.filter(result_hash__in=hashes).order_by("-appealed_at", "id"))
    decisions = list(Decision.objects.filter(task__in=tasks).exclude(stage="hire"))
    yield from (f"/records/{each}.txt" for each in hashes)
    for task in tasks:
        yield from (f"/tasks/{task.number}/", f"/api/v1/tasks/{task.number}/")
    for each in decisions:
        yield from (f"/decisions/{each.number}/", f"/records/{each.payload_hash}.json")
    values = {value for task in tasks[:SWEPT] for value in (task.number, task.result_hash, task.deliverer)}
    values |= {each.number for each in decisions if each.task in tasks[:SWEPT]}
    yield from every_url(sorted(map(str, values)), board=[], name=[task.deliverer for task in tasks[:1]])


def nothing_withheld_leaked(world, word=SECRET):
    yield from (f"{path} showed it during the run." for path in world.people.leaks)
    for process in world.processes.values():
        if word in process.log.read_text(errors="replace"):
            yield f"The log of {process.name} holds it."
    if word in f"{world.receiver.alerts}{list(Alert.objects.values())}":
        yield "An alert holds it."
    if word in str(world.subscribers.notices()):
        yield "A notice holds it."
    for path in dict.fromkeys(_paths(word)):
        response = world.portal.get(path, timeout=120)
        if word in f"{response.text}{response.headers}":
            yield f"{path} shows it."
        if response.status_code == 500:
            yield f"{path} fails, so it could not be searched."
