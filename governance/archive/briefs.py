"""Tasks' briefs. One in a data URI is read from its event, and any other is fetched once and kept."""

from contextlib import suppress

from decisions.documents import data_uri
from decisions.documents.brief import MAX_TITLE, Brief
from decisions.text import cut, storable
from governance.chain import contents
from governance.chain.network import current_network
from governance.models import StoredBrief, Task


def listed_title(brief: Brief) -> str:
    return storable(cut(brief.title, MAX_TITLE))


def stored_brief(task: Task) -> Brief | None:
    """The brief, or None if it has yet to be fetched. Makes no request. Raises `Unreadable`."""
    if data_uri.is_data_uri(task.brief_uri):
        return contents.parse_brief(
            contents.brief_bytes(task.brief_uri, task.brief_hash, current_network().trusted_origins)
        )
    raw = stored_bytes(task)
    return None if raw is None else contents.parse_brief(raw)


def stored_bytes(task: Task) -> bytes | None:
    stored = StoredBrief.objects.filter(hash=task.brief_hash).first()
    return bytes(stored.body) if stored else None


def store_brief(task: Task, raw: bytes | None) -> None:
    """Keep a fetched brief, and put its title on the task. None stands for one that can never be fetched."""
    title = ""
    if raw is not None:
        StoredBrief.objects.get_or_create(hash=task.brief_hash, defaults={"body": raw})
        with suppress(contents.Unreadable):
            title = listed_title(contents.parse_brief(raw))
    Task.objects.filter(id=task.id, brief_hash=task.brief_hash, title=None).update(title=title)


def fetch_brief(task: Task) -> Brief:
    """The brief, fetched and kept if need be. Raises `Unreadable`."""
    if task.title is not None and (brief := stored_brief(task)):
        return brief
    try:
        raw = stored_bytes(task) or contents.brief_bytes(
            task.brief_uri, task.brief_hash, current_network().trusted_origins
        )
    except contents.Unreadable as error:
        if error.final:
            store_brief(task, None)
        raise
    store_brief(task, raw)
    return contents.parse_brief(raw)
