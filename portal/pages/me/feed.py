"""An address's Atom feed: what needs its action, and where its latest tasks and proposals stand."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from urllib.parse import quote

from django.conf import settings
from django.utils.feedgenerator import Atom1Feed

from decisions.text import reveal
from governance.chain.units import checksum, moment
from governance.models import Task
from portal.pages.me.account import Account
from portal.pages.me.agenda import Item, task_label
from portal.pages.tasks.standing import standing_of

_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def _text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", reveal(text))


def _news(task: Task, now: int) -> Item:
    standing = standing_of(task, now)
    detail = f"{standing.headline} {standing.money} {standing.next_step}".strip()
    key = f"{task.about}:{task.last_event}"
    return Item(
        key, standing.label, task_label(task), detail, task.permanent_url, task.changed_at, standing.by
    )


def _entries(account: Account, now: int) -> Iterator[Item]:
    yield from (_news(task, now) for task in (*account.posted, *account.worked))
    for story in account.proposals:
        proposal, lede = story.proposal, story.lede
        decided = story.course.decided.decision.recorded_at if story.course else proposal.created_at
        key, about = f"{proposal.about}:{lede.headline}", f"{proposal}: {story.title}"
        detail = f"{lede.sentence} {story.bond.sentence}"
        yield Item(key, lede.headline, about, detail, proposal.permanent_url, proposal.closed_at or decided)
    # Last, so that a call to act replaces the plain news of the same event.
    yield from account.agenda.items


def feed_of(account: Account, now: int) -> Atom1Feed:
    page, name = f"{settings.PORTAL_URL}/accounts/{account.address}/", checksum(account.address)
    feed = Atom1Feed(
        f"BrainChain: {name}", page, "", feed_url=f"{page}feed.atom", author_name="BrainChain Portal"
    )
    entries = {item.key: item for item in _entries(account, now)}
    for item in sorted(entries.values(), key=lambda item: -item.since):
        deadline = f" Deadline: {moment(item.by)}." if item.by else ""
        feed.add_item(
            title=_text(f"{item.action}. {item.about}"),
            link=settings.PORTAL_URL + item.url,
            # A reader takes the summary as HTML.
            description=escape(_text(item.detail + deadline)),
            unique_id=f"{page}#{quote(item.key)}",
            updateddate=datetime.fromtimestamp(item.since, UTC),
        )
    return feed
