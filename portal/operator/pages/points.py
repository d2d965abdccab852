"""The decision points: their switches, how they are doing, and the tasks that wait for a person."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from decisions.advice.points import database, report
from decisions.advice.points.entries import RECOVERY, ROUTING, Mode
from decisions.jev.endpoints import has_real_judge
from governance.brain.house_work import open_flags, try_again

QUESTIONS = {
    ROUTING: "Which tier of a hired house model does the task.",
    RECOVERY: "What to do when a house model fails, stalls or is held by a run verdict.",
}
MODES = {
    Mode.OFF.value: "Off: ask nothing",
    Mode.SHADOW.value: "Shadow: ask, but keep to the rule",
    Mode.ACT.value: "Act: use a pick that is 80% sure",
}


def _orgs() -> dict[str, bool]:
    """Each house model that this install runs, or that was switched off, and whether it may ask."""
    off = database.stored_switches().orgs_off
    return {org: org not in off for org in [*settings.HOUSE_MODELS, *sorted(off)]}


def points(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            messages.success(request, _change(request))
        except ValueError as error:
            messages.error(request, str(error))
        return redirect("operator-points")
    context = {
        "points": [(each, QUESTIONS[each.point]) for each in report.point_reports()],
        "modes": MODES.items(),
        "orgs": _orgs().items(),
        "flags": [(flag, task) for flag in open_flags() if (task := flag.task)],
        "activity": report.activity(limit=20),
        "has_real_judge": has_real_judge(),
        "recent": report.RECENT,
    }
    return render(request, "operator/points.html", context)


def _change(request: HttpRequest) -> str:
    given = request.POST
    if point := given.get("point"):
        database.set_mode(point, mode := given.get("mode", ""))
        return f"{point} is now in the mode {mode}."
    if (org := given.get("org", "")) in _orgs():
        database.set_org(org, jev=(on := given.get("turn") == "on"))
        return f"Decision points are {'on' if on else 'off'} for {org}."
    for flag in open_flags():
        if str(flag.pk) == given.get("flag"):
            try_again(flag)
            return f"{flag.model_name} will try task {flag.task_number} again."
    raise ValueError("Nothing was changed. That is no longer on this page.")


def ledger(request: HttpRequest) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="decisions.jsonl"'}
    return StreamingHttpResponse(report.export_lines(), content_type="application/jsonl", headers=headers)
