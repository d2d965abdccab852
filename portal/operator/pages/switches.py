"""The pages on which staff turn advice on and off, watch the decision points, and manage tokens."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from decisions.advice.points import database
from decisions.advice.points.ledger import RECOVERY, ROUTING, Mode
from decisions.chat.client import default_provider
from decisions.jev.endpoints import configured_endpoint, has_real_judge, judge_name
from governance.advice import kinds, recurring
from governance.brain.house_work import open_flags, try_again
from governance.models import AdviceJob
from portal.accounts.models import User
from portal.operator.models import ApiToken, OperatorRun
from portal.operator.tokens import MAX_NAME, make_token, revoke_token
from portal.web.paging import paginate

SWITCHES = {AdviceJob.Name.BANDS.value: "Run verdicts", AdviceJob.Name.KINDS.value: "Task labels"}

QUESTIONS = {
    ROUTING: "Which tier of a hired house model does the task.",
    RECOVERY: "What to do when a house model fails, stalls or is held by a run verdict.",
}
MODES = {
    Mode.OFF.value: "Off: ask nothing",
    Mode.SHADOW.value: "Shadow: ask, but keep to the rule",
    Mode.ACT.value: "Act: use a pick that is 80% sure",
}


def overview(request: HttpRequest) -> HttpResponse:
    if (name := request.POST.get("job")) in SWITCHES:
        on = request.POST.get("turn") == "on"
        recurring.switch(AdviceJob.Name(name), on=on)
        messages.success(request, f"{SWITCHES[name]} are {'on' if on else 'off'}.")
        return redirect("operator")
    endpoint, labelling = configured_endpoint(), AdviceJob.named(AdviceJob.Name.KINDS)
    runs = OperatorRun.objects.select_related("snapshot__evaluator", "version__dataset")
    context = {
        "judge": judge_name(endpoint.provider if endpoint else None),
        "has_real_judge": has_real_judge(),
        "generative": settings.CHAT_JUDGE_MODEL if default_provider() else "",
        "second_grader": settings.SECOND_GRADER,
        "banding": AdviceJob.named(AdviceJob.Name.BANDS),
        "labelling": labelling,
        "labelled_today": kinds.asked_today(labelling),
        "labels_a_day": kinds.BRIEFS_A_DAY,
        "runs": runs.defer("given_json", "result_json").order_by("-id")[:10],
    }
    return render(request, "operator/overview.html", context)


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
        "points": [(each, QUESTIONS[each.point]) for each in database.point_reports()],
        "modes": MODES.items(),
        "orgs": _orgs().items(),
        "flags": [(flag, task) for flag in open_flags() if (task := flag.task)],
        "activity": database.activity(limit=20),
        "has_real_judge": has_real_judge(),
        "recent": database.RECENT,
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
    return StreamingHttpResponse(database.export_lines(), content_type="application/jsonl", headers=headers)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="What it is for.")


class RevokeForm(forms.Form):
    revoke = forms.IntegerField()


def tokens(request: HttpRequest) -> HttpResponse:
    if (revoking := RevokeForm(request.POST)).is_valid():
        if revoke_token(revoking.cleaned_data["revoke"]):
            messages.success(request, "The token no longer works.")
        return redirect("operator-tokens")
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        assert isinstance(request.user, User)
        # Shown in this very response: a redirect would have to keep it in the session.
        _, secret = make_token(form.cleaned_data["name"], request.user)
        form = TokenForm()
    page = paginate(request, ApiToken.objects.select_related("maker"))
    return render(request, "operator/tokens.html", {"form": form, "secret": secret, "page": page})
