"""The constitution, its versions, and the questions that Jev is asked."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from governance.archive.constitutions import current_version
from governance.chain.network import current_network
from governance.constitution.versions import Version
from governance.models import Change, Constitution
from governance.models.changes import AMEND_SELECTOR
from portal.presenters.changes import present_changes
from portal.presenters.constitution import find_version, present_stored_versions, present_versions_on_chain
from portal.presenters.network import live_settings, questions_with_thresholds
from portal.web.context import cursor_of
from portal.web.lookup import missing
from portal.web.paging import paginate

_UNKNOWN = "This version", "No version of the constitution with this hash is known here."


def _current(request: HttpRequest) -> Version | None:
    network = current_network()
    return current_version(network, len(network.sets), cursor_of(request).now)


@require_safe
def constitution_page(request: HttpRequest, digest: str = "") -> HttpResponse:
    version = current = _current(request)
    if digest and (current is None or digest.lower() != current.hash):
        if not (found := find_version(digest.lower())):
            raise missing(*_UNKNOWN)
        version = found.version
    context = {
        "version": version,
        "current": current,
        "dropped": set(version.rules) - set(current.rules) if version and current else (),
        "live_settings": live_settings(len(current_network().sets)),
    }
    return render(request, "constitution/constitution.html", context)


@require_safe
def constitution_file(request: HttpRequest, digest: str) -> HttpResponse:
    """The very bytes that have this hash."""
    found = find_version(digest.lower())
    if not found or not found.version.text:
        raise missing(*_UNKNOWN)
    disposition = content_disposition_header(True, "constitution.toml")
    return HttpResponse(
        found.version.text, "application/toml; charset=utf-8", headers={"Content-Disposition": disposition}
    )


@require_safe
def versions_page(request: HttpRequest) -> HttpResponse:
    page, now = (
        paginate(request, Constitution.objects.all(), ("-first_used_at", "-hash"), 10),
        cursor_of(request).now,
    )
    on_chain = [] if page.previous_url else present_versions_on_chain()
    queued = Change.objects.pending(now).filter(selector=AMEND_SELECTOR).order_by("id")
    context = {
        "current": _current(request),
        "queued": present_changes(list(queued[:10]), now),
        "entries": [*on_chain, *present_stored_versions(page.items)],
        "page": page,
    }
    return render(request, "constitution/versions.html", context)


@require_safe
def questions_page(request: HttpRequest) -> HttpResponse:
    return render(request, "constitution/questions.html", {"questions": questions_with_thresholds()})
