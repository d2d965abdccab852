from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from decisions.questions.catalogue import CATALOGUE
from decisions.questions.question import Topic
from governance.chain.network import current_network
from governance.models import Constitution, Settings
from portal.pages.constitution.rulebook import current_version, rules_of, standings
from portal.pages.context import cursor_of
from portal.pages.paging import paginate

_SAFE_DEFAULTS = {
    Topic.HIRE: "Nobody is hired, and the question is asked again later.",
    Topic.GRADE: "The work is rejected.",
    Topic.RULING: "The grade stands, or on appeal the ruling.",
    Topic.CHANGE: "The current setting stays, and the bond is burned.",
    Topic.APPLICATION: "The worker is refused, and the bond is burned.",
}


@require_safe
def constitution_page(request: HttpRequest, digest: str = "") -> HttpResponse:
    version = current = current_version(cursor_of(request).now)
    if digest and (current is None or digest.lower() != current.hash):
        version = Constitution.objects.filter(hash=digest.lower()).first()
        if version is None:
            raise Http404("No version of the constitution with this hash is known here.")
    context = {
        "version": version,
        "current": current,
        "rules": rules_of(version) if version else (),
        "versions": paginate(
            request, Constitution.objects.defer("rules_json"), ("-first_used_at", "-hash"), 10
        ),
        "dropped": set(version.rules) - set(current.rules) if version and current else (),
        "standings": standings(len(current_network().sets)),
    }
    return render(request, "constitution/constitution.html", context)


@require_safe
def questions_page(request: HttpRequest) -> HttpResponse:
    live = Settings.of()
    config = live.get("config", {})
    thresholds = {
        Topic.HIRE: config.get("hireThresholdBps"),
        Topic.GRADE: config.get("gradeThresholdBps"),
        Topic.RULING: config.get("ruleThresholdBps"),
    }
    questions = [
        (entry, thresholds.get(entry.topic, live.get("changeThresholdBps")), _SAFE_DEFAULTS[entry.topic])
        for entry in CATALOGUE
    ]
    return render(request, "constitution/questions.html", {"questions": questions})
