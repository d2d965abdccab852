"""The pages on which staff turn advice on and off, watch the decision points, and manage tokens."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from decisions.advice.points import database
from decisions.advice.points.ledger import RECOVERY, ROUTING, Mode, Switches
from decisions.chat.client import default_provider
from decisions.jev.basis_points import from_bps, to_bps
from decisions.jev.endpoints import configured_endpoint, has_real_judge, judge_name
from governance.advice import kinds, recurring
from governance.brain.house_work import open_flags, try_again
from governance.brain.sources import sources_for
from governance.chain.network import current_network
from governance.models import AdviceJob
from portal.accounts.models import User
from portal.api.spreadsheets import download
from portal.operator.models import ApiToken, OperatorRun
from portal.operator.pages.evaluators import ShareField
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
    Mode.ACT.value: "Act: use a pick that is sure enough",
}


class PointForm(forms.Form):
    """One decision point's mode and settings."""

    mode = forms.ChoiceField(choices=MODES, widget=forms.RadioSelect)
    act_from = ShareField(label="Act from this confidence", help_text="From 0 to 1, or a percentage.")
    cap = forms.IntegerField(
        label="Automatic recoveries for one task",
        min_value=0,
        max_value=100,
        help_text="jev_recovery_cap. The next one is left to you.",
    )

    def __init__(self, data: QueryDict | None, point: str, switches: Switches) -> None:
        initial = {
            "mode": switches.mode(point).value,
            "act_from": from_bps(switches.act_from(point)),
            "cap": switches.recovery_cap,
        }
        super().__init__(data, initial=initial, auto_id=f"{slugify(point)}-%s")
        self.point = point
        if point == ROUTING:
            del self.fields["cap"]
            self.fields["act_from"].help_text = "jev_routing_act_confidence. From 0 to 1, or a percentage."

    def save(self) -> None:
        given = dict(self.cleaned_data)
        database.set_mode(self.point, given.pop("mode"), act_from_bps=to_bps(given.pop("act_from")), **given)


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
        "second_grader": sources_for(current_network()).second_grader(current_network().active),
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
    switches, sent = database.stored_switches(), {request.POST.get("point"): request.POST}
    point_forms = {point: PointForm(sent.get(point), point, switches) for point in QUESTIONS}
    if form := next((form for form in point_forms.values() if form.is_bound), None):
        if form.is_valid():
            form.save()
            messages.success(request, f"Saved. {form.point} is in the mode {form.cleaned_data['mode']}.")
            return redirect("operator-points")
    elif request.method == "POST":
        try:
            messages.success(request, _change(request))
        except ValueError as error:
            messages.error(request, str(error))
        return redirect("operator-points")
    context = {
        "points": [
            (each, QUESTIONS[each.point], point_forms[each.point]) for each in database.point_reports()
        ],
        "orgs": _orgs().items(),
        "flags": [(flag, task) for flag in open_flags() if (task := flag.task)],
        "activity": database.activity(limit=20),
        "has_real_judge": has_real_judge(),
        "recent": database.RECENT,
    }
    return render(request, "operator/points.html", context)


def _change(request: HttpRequest) -> str:
    given = request.POST
    if (org := given.get("org", "")) in _orgs():
        database.set_org(org, jev=(on := given.get("turn") == "on"))
        return f"Decision points are {'on' if on else 'off'} for {org}."
    for flag in open_flags():
        if str(flag.pk) == given.get("flag"):
            try_again(flag)
            return f"{flag.model_name} will try task {flag.task_number} again."
    raise ValueError("Nothing was changed. That is no longer on this page.")


def ledger(request: HttpRequest) -> StreamingHttpResponse:
    return download(database.export_lines(), "application/jsonl", "decisions.jsonl")


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="What it is for.")

    def clean_name(self) -> str:
        # This is also what keeps a reload from making a second token.
        name: str = self.cleaned_data["name"]
        if ApiToken.objects.filter(name=name, revoked_at=None).exists():
            raise forms.ValidationError("A token in force has this name. If you lost it, revoke it first.")
        return name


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
