"""`POST /results`. The signature is its only credential, so it needs no CSRF token and any site may call."""

from dataclasses import asdict
from http import HTTPStatus
from typing import Annotated

import msgspec
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from decisions.documents.result import ResultTooLarge
from governance.archive.uploads import UploadRefused, receive_result
from portal.throttling import throttled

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


@csrf_exempt
@never_cache
@throttled("upload")
def results(request: HttpRequest) -> HttpResponse:
    if request.method == "OPTIONS":
        return HttpResponse(status=HTTPStatus.NO_CONTENT, headers=_HEADERS)
    try:
        upload = _read(request)
        taken = receive_result(int(upload.task), upload.text, upload.signature)
    except UploadRefused as refusal:
        return JsonResponse({"error": str(refusal)}, status=refusal.status, headers=_HEADERS)
    return JsonResponse(asdict(taken), headers=_HEADERS)
