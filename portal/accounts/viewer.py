from django.http import HttpRequest


def viewer_of(request: HttpRequest) -> str | None:
    """The address that has signed in, which is what `may_see` goes by. Staff have none."""
    return getattr(request.user, "address", None)
