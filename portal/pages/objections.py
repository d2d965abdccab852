"""Every objection to a proposal or a change, where staff can also hide one."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from governance.models import Change, Objection, Proposal
from governance.models.objections import BY_STAKE
from portal.presenters.objections import ObjectionPresenter
from portal.web.lookup import row_or_404
from portal.web.paging import paginate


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
def to_proposal(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    return _objection_list(request, row_or_404(Proposal, number, board))


@require_http_methods(["GET", "HEAD", "POST"])
def to_change(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    return _objection_list(request, row_or_404(Change, number, board))
