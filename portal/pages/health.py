from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from governance.models import Cursor


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    cursor = Cursor.load()
    body = {"ok": not cursor.is_behind, "block": cursor.block, "head": cursor.head}
    return JsonResponse(body, status=503 if cursor.is_behind else 200)
