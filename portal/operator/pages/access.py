from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache

from portal.operator.tokens import is_staff

View = Callable[..., HttpResponseBase]


def staff_only(view: View) -> View:
    """Anyone else, a signed-in wallet included, is sent to the password login."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not is_staff(request.user):
            return redirect_to_login(request.get_full_path(), "/accounts/login/")
        return view(request, **arguments)

    return never_cache(guarded)
