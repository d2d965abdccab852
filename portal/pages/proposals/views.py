from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from decisions.documents.proposal import ProposalText
from governance.brain.proposals import question_key
from governance.models import Ask, Duty, Motion, Proposal
from portal.pages.context import cursor_of
from portal.pages.decisions.attempts import attempts_of
from portal.pages.lookup import row_or_404
from portal.pages.paging import paginate
from portal.pages.proposals.filters import ProposalFilter
from portal.pages.proposals.motions import motion_stories
from portal.pages.proposals.stories import proposal_stories, proposal_story, proposal_timeline


@require_safe
def proposal_list(request: HttpRequest, applications: bool) -> HttpResponse:
    narrowing = ProposalFilter(request.GET, Proposal.objects.filter(is_application=applications))
    page = paginate(request, narrowing.qs)
    context = {
        "applications": applications,
        "narrowing": narrowing,
        "page": page,
        "stories": proposal_stories(page.items, cursor_of(request).now),
    }
    return render(request, "proposals/list.html", context)


@require_safe
def proposal_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    proposal, now = row_or_404(Proposal, number, board), cursor_of(request).now
    if not request.path.endswith(proposal.path_in_set):
        return redirect(proposal.permanent_url if board else proposal.get_absolute_url())
    story, (subject, stage, judged, round) = proposal_story(proposal, now), question_key(proposal)
    ask = Ask.objects.filter(subject=subject, stage=stage, judged=judged, round=round).first()
    context = {
        "proposal": proposal,
        "story": story,
        "timeline": proposal_timeline(story, now),
        "waits_for": Duty.note_on(proposal.about),
        "attempts": attempts_of(ask),
    }
    return render(request, "proposals/proposal.html", context)


@require_safe
def motion_list(request: HttpRequest) -> HttpResponse:
    page = paginate(request, Motion.objects.all())
    context = {"page": page, "stories": motion_stories(page.items, cursor_of(request).now)}
    return render(request, "proposals/motions.html", context)


@require_safe
def motion_page(request: HttpRequest, number: int) -> HttpResponse:
    motion, now = get_object_or_404(Motion, id=number), cursor_of(request).now
    (story,) = motion_stories([motion], now)
    context = {
        "motion": motion,
        "story": story,
        "claim": ProposalText.from_uri(motion.uri),
        "timeline": story.course.timeline(now) if story.course else [],
        "waits_for": "" if story.course and story.course.queued else Duty.note_on(motion.about),
        "attempts": attempts_of(story.ask),
    }
    return render(request, "proposals/motion.html", context)
