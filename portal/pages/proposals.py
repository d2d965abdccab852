"""Proposals, applications and motions, the changes that they lead to, and the constitution."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from decisions.documents.proposal import ProposalText
from decisions.questions.catalogue import CATALOGUE
from decisions.questions.question import Topic
from governance.brain.proposals import question_key
from governance.chain.network import current_network
from governance.models import Ask, Change, Constitution, Job, Motion, Proposal, Settings
from portal.presenters.changes import present_change, present_changes
from portal.presenters.decisions import present_decision
from portal.presenters.filters import ChangeFilter, ProposalFilter
from portal.presenters.network import current_version, live_settings, rules_of
from portal.presenters.proposals import (
    Resolution,
    present_motions,
    present_proposal,
    present_proposals,
    proposal_timeline,
)
from portal.presenters.records import attempts_of
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404
from portal.web.paging import paginate


@require_safe
def proposal_list(request: HttpRequest, applications: bool) -> HttpResponse:
    filters = ProposalFilter(request.GET, Proposal.objects.filter(is_application=applications))
    page = paginate(request, filters.qs)
    context = {
        "applications": applications,
        "filters": filters,
        "page": page,
        "rows": present_proposals(page.items, cursor_of(request).now),
    }
    return render(request, "proposals/list.html", context)


@require_safe
def proposal_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    proposal, now = row_or_404(Proposal, number, board), cursor_of(request).now
    if not request.path.endswith(proposal.path_in_set):
        return redirect(proposal.permanent_url if board else proposal.get_absolute_url())
    presented, (subject, stage, judged, round) = present_proposal(proposal, now), question_key(proposal)
    ask = Ask.objects.filter(subject=subject, stage=stage, judged=judged, round=round).first()
    context = {
        "proposal": proposal,
        "presented": presented,
        "timeline": proposal_timeline(presented, now),
        "waits_for": Job.objects.note_on(proposal.about),
        "attempts": attempts_of(ask),
    }
    return render(request, "proposals/proposal.html", context)


@require_safe
def motion_list(request: HttpRequest) -> HttpResponse:
    page = paginate(request, Motion.objects.all())
    context = {"page": page, "rows": present_motions(page.items, cursor_of(request).now)}
    return render(request, "proposals/motions.html", context)


@require_safe
def motion_page(request: HttpRequest, number: int) -> HttpResponse:
    motion, now = get_object_or_404(Motion, id=number), cursor_of(request).now
    (presented,) = present_motions([motion], now)
    context = {
        "motion": motion,
        "presented": presented,
        "claim": ProposalText.from_uri(motion.uri),
        "timeline": presented.resolution.timeline(now) if presented.resolution else [],
        "waits_for": ""
        if presented.resolution and presented.resolution.queued
        else Job.objects.note_on(motion.about),
        "attempts": attempts_of(presented.ask),
    }
    return render(request, "proposals/motion.html", context)


@require_safe
def change_list(request: HttpRequest) -> HttpResponse:
    filters = ChangeFilter(request.GET, Change.objects.all())
    page = paginate(request, filters.qs)
    rows = present_changes(page.items, cursor_of(request).now)
    return render(request, "changes/list.html", {"filters": filters, "page": page, "rows": rows})


@require_safe
def change_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    change, now = row_or_404(Change, number, board), cursor_of(request).now
    presented, decided = present_change(change, now), present_decision(change.decision)
    motion = None if change.proposal else _motion_behind(change)
    context = {
        "change": change,
        "presented": presented,
        "decided": decided,
        "timeline": Resolution(decided, presented).timeline(now),
        "waits_for": Job.objects.note_on(change.about)
        if presented.is_pending and not presented.shut_by
        else "",
        "bond": change.proposal and present_proposal(change.proposal, now).bond,
        "motion": motion,
        "claim": motion and ProposalText.from_uri(motion.uri),
    }
    return render(request, "changes/change.html", context)


def _motion_behind(change: Change) -> Motion | None:
    ask = Ask.objects.filter(record=change.decision.payload_hash, subject=change.subject).first()
    return ask.motion if ask else None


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
        "live_settings": live_settings(len(current_network().sets)),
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
