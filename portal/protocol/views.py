"""The routes that every BrainChain brain serves: results in, records out. Ours serves briefs too."""

from collections.abc import Callable
from dataclasses import asdict
from http import HTTPStatus
from typing import Annotated

import msgspec
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import patch_vary_headers
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import conditional_page, require_safe

from decisions.documents.result import ResultTooLarge
from decisions.records.publishing import HEADER
from governance.archive.records import visible_record
from governance.archive.results import result_by_hash
from governance.archive.sealed_uploads import receive_sealed
from governance.archive.uploads import UploadRefused, receive_result
from governance.models import StoredBrief
from portal.accounts.sign_in import viewer_of
from portal.web.throttling import throttled

_FORM = 'Send JSON in UTF-8: {"task": "<decimal id>", "text": "<the work>", "signature": "0x<hex>"}.'
_HEADERS = {
    "Allow": "POST, OPTIONS",
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "content-type",
}


class _Upload(msgspec.Struct):
    task: Annotated[str, msgspec.Meta(pattern=r"\A[0-9]{1,78}\Z")] | int
    text: str
    signature: str


def _read(request: HttpRequest) -> _Upload:
    if request.method != "POST":
        raise UploadRefused(HTTPStatus.METHOD_NOT_ALLOWED, f"Use POST. {_FORM}")
    try:
        return msgspec.json.decode(request.body, type=_Upload)
    except RequestDataTooBig:
        raise UploadRefused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(ResultTooLarge())) from None
    except msgspec.ValidationError as error:
        raise UploadRefused(HTTPStatus.BAD_REQUEST, f"{error}. {_FORM}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise UploadRefused(HTTPStatus.BAD_REQUEST, _FORM) from None


def _take(request: HttpRequest, receive: Callable[[int, str, str], dict[str, str]]) -> HttpResponse:
    if request.method == "OPTIONS":
        return HttpResponse(status=HTTPStatus.NO_CONTENT, headers=_HEADERS)
    try:
        upload = _read(request)
        taken = receive(int(upload.task), upload.text, upload.signature)
    except UploadRefused as refusal:
        return JsonResponse({"error": str(refusal)}, status=refusal.status, headers=_HEADERS)
    return JsonResponse(taken, headers=_HEADERS)


@csrf_exempt
@never_cache
@throttled("upload")
def results(request: HttpRequest) -> HttpResponse:
    return _take(request, lambda *upload: asdict(receive_result(*upload)))


@csrf_exempt
@never_cache
@throttled("upload")
def sealed(request: HttpRequest) -> HttpResponse:
    """A poster's sealed tests or answer key. This route is our own."""
    return _take(request, lambda *upload: {"sha256": receive_sealed(*upload)})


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


@require_safe
@conditional_page
def brief(request: HttpRequest, digest: str) -> HttpResponse:
    """A fetched brief's very bytes, since its own host may serve it to the brain and not to the worker."""
    if (stored := StoredBrief.objects.filter(hash=digest.lower()).first()) is None:
        return _served(JsonResponse({"error": "No brief with this hash is held here."}, status=404), None)
    return _served(HttpResponse(bytes(stored.body), content_type="application/json"), None)
