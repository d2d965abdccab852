"""Proposals, applications and motions, the changes that they lead to, and the objections to either."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from decisions.documents.proposal import ProposalText
from governance.models import Change, Motion, Objection, Proposal
from governance.models.objections import BY_STAKE
from portal.presenters.changes import present_change, present_changes
from portal.presenters.decisions import present_decision
from portal.presenters.filters import ChangeFilter, ProposalFilter
from portal.presenters.objections import ObjectionPresenter
from portal.presenters.proposals import (
    Resolution,
    present_motions,
    present_proposal,
    present_proposals,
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
    presented = present_proposal(proposal, now)
    context = {"proposal": proposal, "presented": presented, "attempts": attempts_of(presented.ask)}
    return render(request, "proposals/proposal.html", context)


@require_safe
def motion_list(request: HttpRequest) -> HttpResponse:
    page = paginate(request, Motion.objects.all())
    context = {"page": page, "rows": present_motions(page.items, cursor_of(request).now)}
    return render(request, "proposals/motions.html", context)


@require_safe
def motion_page(request: HttpRequest, number: int) -> HttpResponse:
    motion = get_object_or_404(Motion, id=number)
    (presented,) = present_motions([motion], cursor_of(request).now)
    context = {"motion": motion, "presented": presented, "attempts": attempts_of(presented.ask)}
    return render(request, "proposals/motion.html", context)


@require_safe
def change_list(request: HttpRequest) -> HttpResponse:
    filters = ChangeFilter(request.GET, Change.objects.all())
    page = paginate(request, filters.qs)
    now = cursor_of(request).now
    rows = present_changes(page.items if page.previous_url else filters.with_unmirrored(page.items, now), now)
    return render(request, "changes/list.html", {"filters": filters, "page": page, "rows": rows})


@require_safe
def change_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    change, now = row_or_404(Change, number, board), cursor_of(request).now
    presented = present_change(change, now)
    if not change.has_history:
        return render(
            request, "guardian/change_without_history.html", {"change": change, "presented": presented}
        )
    resolution = Resolution(present_decision(change.decision), presented)
    motion = resolution.motion
    context = {
        "change": change,
        "presented": resolution.queued,
        "resolution": resolution,
        "bond": change.proposal and present_proposal(change.proposal, now).bond,
        "motion": motion,
        "claim": motion and ProposalText.from_uri(motion.uri),
    }
    return render(request, "changes/change.html", context)


class HidingForm(forms.Form):
    objection = forms.IntegerField(min_value=1, max_value=2**62)
    show = forms.BooleanField(required=False)
    because = forms.CharField(max_length=200, required=False)


def _hide_or_show(request: HttpRequest, row: Proposal | Change) -> None:
    if not request.user.is_staff:
        raise PermissionDenied("Only staff can hide an objection, or show it again.")
    form = HidingForm(request.POST)
    if not form.is_valid() or not (form.cleaned_data["show"] or form.cleaned_data["because"]):
        messages.error(request, "Say why it is hidden, in at most 200 characters.")
        return
    because = "" if form.cleaned_data["show"] else form.cleaned_data["because"]
    if Objection.objects.to(row).filter(id=form.cleaned_data["objection"]).update(hidden_because=because):
        messages.success(request, "Its reason is hidden." if because else "Its reason is shown again.")


def _objection_list(request: HttpRequest, row: Proposal | Change) -> HttpResponse:
    if request.method == "POST":
        _hide_or_show(request, row)
        return redirect(request.get_full_path())
    page = paginate(request, Objection.objects.to(row).standing(), BY_STAKE)
    context = {"row": row, "page": page, "shown": [*map(ObjectionPresenter, page)]}
    return render(request, "objections/list.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def proposal_objections(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    return _objection_list(request, row_or_404(Proposal, number, board))


@require_http_methods(["GET", "HEAD", "POST"])
def change_objections(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    return _objection_list(request, row_or_404(Change, number, board))
