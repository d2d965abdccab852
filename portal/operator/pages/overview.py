from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from decisions.chat.providers import default_provider
from decisions.jev.endpoints import configured_endpoint, has_real_judge, judge_name
from governance.advice import chores, kinds
from governance.models import Chore
from portal.operator.models import Errand

SWITCHES = {Chore.Name.BANDS.value: "Run verdicts", Chore.Name.KINDS.value: "Task labels"}


def overview(request: HttpRequest) -> HttpResponse:
    if (name := request.POST.get("chore")) in SWITCHES:
        on = request.POST.get("turn") == "on"
        chores.switch(Chore.Name(name), on=on)
        messages.success(request, f"{SWITCHES[name]} are {'on' if on else 'off'}.")
        return redirect("operator")
    endpoint, labelling = configured_endpoint(), Chore.named(Chore.Name.KINDS)
    runs = Errand.objects.select_related("snapshot__evaluator", "version__dataset")
    context = {
        "judge": judge_name(endpoint.provider if endpoint else None),
        "has_real_judge": has_real_judge(),
        "generative": settings.CHAT_JUDGE_MODEL if default_provider() else "",
        "second_grader": settings.SECOND_GRADER,
        "banding": Chore.named(Chore.Name.BANDS),
        "labelling": labelling,
        "labelled_today": kinds.asked_today(labelling),
        "labels_a_day": kinds.BRIEFS_A_DAY,
        "runs": runs.defer("given_json", "result_json").order_by("-id")[:10],
    }
    return render(request, "operator/overview.html", context)
