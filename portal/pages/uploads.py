"""Django limits a request's body, except for the files in it, which it would write to disk without end."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from portal.pages.errors import too_large

View = Callable[[HttpRequest], HttpResponse]


def limit_uploads(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            length = int(request.META.get("CONTENT_LENGTH", ""))
        except ValueError:
            length = 0  # Django then reads no body
        if length > settings.UPLOAD_MAX_SIZE:
            is_upload = request.content_type == "multipart/form-data"
            return too_large(
                request, settings.UPLOAD_MAX_SIZE if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            )
        return get_response(request)

    return middleware
