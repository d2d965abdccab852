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
    stored = StoredBrief.objects.filter(hash=task.brief_hash).first()
    return contents.parse_brief(bytes(stored.body)) if stored else None


def fetch_brief(task: Task) -> Brief:
    """The brief, fetched and kept if need be, and its title put on the task. Raises `Unreadable`."""
    untitled = Task.objects.filter(id=task.id, brief_hash=task.brief_hash, title=None)
    try:
        if not (brief := stored_brief(task)):
            raw = contents.brief_bytes(task.brief_uri, task.brief_hash, current_network().trusted_origins)
            StoredBrief.objects.get_or_create(hash=task.brief_hash, defaults={"body": raw})
            brief = contents.parse_brief(raw)
    except contents.Unreadable as error:
        if error.final:
            untitled.update(title="")
        raise
    if task.title is None:
        untitled.update(title=listed_title(brief))
    return brief
