"""Records and results by their hash."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import conditional_page, require_safe

from decisions.records.withheld import HEADER
from governance.archive.records import visible_record
from governance.archive.results import result_by_hash
from portal.accounts.viewer import viewer_of


def _served(response: HttpResponse, viewer: str | None) -> HttpResponse:
    # A hash names fixed bytes, but who may see them changes both ways: a ruling can take back an acceptance.
    # So a cache has to ask every time, and keeps nothing but the public's view.
    is_public = viewer is None and response.status_code == 200
    response["Cache-Control"] = "no-cache" if is_public else "private, no-store"
    patch_vary_headers(response, ["Cookie"])
    if viewer is None:
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = HEADER
    return response


@require_safe
@conditional_page
def record(request: HttpRequest, digest: str) -> HttpResponse:
    viewer = viewer_of(request)
    if (found := visible_record(digest.lower(), viewer)) is None:
        return _served(JsonResponse({"error": "No record with this hash is held here."}, status=404), viewer)
    headers = {HEADER: "result"} if found.withheld else {}
    return _served(HttpResponse(found.body, content_type="application/json", headers=headers), viewer)


@require_safe
@conditional_page
def result(request: HttpRequest, digest: str) -> HttpResponse:
    viewer = viewer_of(request)
    if (text := result_by_hash(digest.lower(), viewer)) is None:
        # One answer for withheld and unknown, so that nobody can test a guess at an upload.
        return _served(JsonResponse({"error": "No public result has this hash."}, status=404), viewer)
    return _served(HttpResponse(text, content_type="text/plain; charset=utf-8"), viewer)
