from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from decisions.documents.proposal import ProposalText
from governance.models import Ask, Change, Duty, Motion
from portal.pages.changes.filters import ChangeFilter
from portal.pages.changes.stories import change_stories, change_story
from portal.pages.context import cursor_of
from portal.pages.decisions.stories import decision_story
from portal.pages.lookup import row_or_404
from portal.pages.paging import paginate
from portal.pages.proposals.stories import Course, proposal_story


@require_safe
def change_list(request: HttpRequest) -> HttpResponse:
    narrowing = ChangeFilter(request.GET, Change.objects.all())
    page = paginate(request, narrowing.qs)
    stories = change_stories(page.items, cursor_of(request).now)
    return render(request, "changes/list.html", {"narrowing": narrowing, "page": page, "stories": stories})


@require_safe
def change_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    change, now = row_or_404(Change, number, board), cursor_of(request).now
    story, decided = change_story(change, now), decision_story(change.decision)
    motion = None if change.proposal else _motion_behind(change)
    context = {
        "change": change,
        "story": story,
        "decided": decided,
        "timeline": Course(decided, story).timeline(now),
        "waits_for": Duty.note_on(change.about) if story.is_pending and not story.shut_by else "",
        "bond": change.proposal and proposal_story(change.proposal, now).bond,
        "motion": motion,
        "claim": motion and ProposalText.from_uri(motion.uri),
    }
    return render(request, "changes/change.html", context)


def _motion_behind(change: Change) -> Motion | None:
    ask = Ask.objects.filter(record=change.decision.payload_hash, subject=change.subject, round__lt=0).first()
    return Motion.objects.filter(id=-ask.round).first() if ask else None
