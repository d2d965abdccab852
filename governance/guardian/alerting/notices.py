"""An alert that is due, unless it was raised before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from governance.alerts import Severity
from governance.mirror.bulk import chunks
from governance.models import Alert


@dataclass(frozen=True)
class Message:
    severity: Severity
    title: str
    body: str
    link: str


@dataclass(frozen=True)
class Notice:
    key: str
    # Called only for an alert that goes out, since a review costs far more than a key.
    write: Callable[[], Message]
    # It is due only once this other alert has been raised, and only while none of these has.
    after: str = ""
    unless: tuple[str, ...] = ()


def unraised(notices: Sequence[Notice]) -> list[Notice]:
    keys = {key for notice in notices for key in (notice.key, notice.after, *notice.unless)}
    raised = {
        key
        for chunk in chunks(keys)
        for key in Alert.objects.filter(key__in=chunk).values_list("key", flat=True)
    }
    return [
        notice
        for notice in notices
        if raised.isdisjoint((notice.key, *notice.unless)) and (not notice.after or notice.after in raised)
    ]
