from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from governance.models.fields import LAST_TIME
from portal.search.finding import Found, QueryError, search


class PlaceForm(forms.Form):
    before = forms.IntegerField(min_value=0, max_value=LAST_TIME)


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    query, place = request.GET.get("q", "").strip(), PlaceForm(request.GET)
    before = place.cleaned_data["before"] if place.is_valid() else None
    try:
        found, problem = search(query, before), ""
    except QueryError as error:
        found, problem = Found(), str(error)
    if found.exact and len(found.hits) == 1 and before is None and found.older is None:
        return redirect(found.hits[0].url)
    context = {"query": query, "found": found, "problem": problem, "continued": before is not None}
    return render(request, "search/results.html", context)
