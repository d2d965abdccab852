"""URLs for every route of the URL map, filled in from the database.

Each has a label that holds no id, so that the same page can be compared between two sizes of history.
"""

import re
from itertools import product
from urllib.parse import urlencode

from governance.chain.network import current_network
from governance.models import (
    Change,
    ConstitutionText,
    Decision,
    FeedEntry,
    Proposal,
    StoredBrief,
    Task,
    Worker,
)
from governance.models.decisions import Stage
from governance.models.treasury import EntryKind
from governance.models.workers import BY_AGE
from portal.actions.registry import ACTIONS
from portal.api.queries import MAX_LIMIT, SEPARATOR
from portal.api.spreadsheets import iso_date
from portal.practice.accounts import GUARDIAN, POSTER
from portal.presenters.filters import ChangeFilter, DecisionFilter, ProposalFilter, TaskFilter, WorkerFilter
from portal.web.paging import cursor_at
from tests.support.routes import every_route

NOBODY = "0x" + "12" * 20
LISTS = {
    "tasks": (TaskFilter, Task.objects.all()),
    "workers": (WorkerFilter, Worker.objects.all()),
    "decisions": (DecisionFilter, Decision.objects.all()),
    "proposals": (ProposalFilter, Proposal.objects.filter(is_application=False)),
    "applications": (ProposalFilter, Proposal.objects.filter(is_application=True)),
    "changes": (ChangeFilter, Change.objects.all()),
}
_NOTABLE = {
    "tasks": {"appealed": {"appealed_at__isnull": False}, "public": {"revealed_event__isnull": False}},
    "decisions": {stage: {"stage": stage} for stage in Stage.values},
    "changes": {"vetoed": {"vetoed_at__isnull": False}, "run": {"executed_at__isnull": False}},
}


def _rows(noun):
    rows = LISTS[noun][1].order_by("id")
    notable = {label: rows.filter(**facts).last() for label, facts in _NOTABLE.get(noun, {}).items()}
    return {
        label: row for label, row in {"first": rows.first(), "last": rows.last(), **notable}.items() if row
    }


def _people():
    worker = Worker.objects.filter(house=False).earliest("first_event").account
    return {"busy poster": POSTER.address, "worker": worker, "guardian": GUARDIAN.address, "nobody": NOBODY}


def _values(form, name, chosen):
    """By label, what the parameter can be. `chosen` holds the parameters before it."""
    noun = next((each for each in LISTS if f"{each}/" in form), None)
    is_action = "actions/" in form or "guardian/" in form
    if name in ("number", "id") and is_action:
        target = ACTIONS[chosen.get("name", "veto")].target
        return {"last": target.objects.latest("id").number} if target else {}
    if name in ("number", "id") and noun and "motions" not in form:
        return {label: row.number for label, row in _rows(noun).items()}
    if name == "name" and is_action:
        return {key: key for key, action in ACTIONS.items() if bool(action.target) == ("number" in form)}
    if name == "name" and noun:
        return {"house model": "claude", "worker": _people()["worker"]}
    if name == "digest" and "records" in form:
        return {label: row.payload_hash for label, row in _rows("decisions").items()}
    if name == "digest" and "briefs" in form:
        return {each.hash[:6]: each.hash for each in StoredBrief.objects.order_by("hash")[:1]}
    if name == "digest":
        return {"first": ConstitutionText.objects.earliest("first_event").hash}
    if name == "setting":
        return {"fee": "feeBps", "address": "brain"}
    return {"board": {"set": current_network().active.board.address}, "address": _people()}.get(
        name, {"1": 1}
    )


def _filled(form, names, labels, chosen):
    if not names:
        yield f"/{form % labels}", f"/{form % chosen}"
        return
    name, *rest = names
    for label, value in _values(form, name, chosen).items():
        yield from _filled(form, rest, labels | {name: f"<{label}>"}, chosen | {name: value})


def route_urls():
    """By label. A route that also exists outside /sets/ is asked for with one choice of its values."""
    urls = {}
    for pattern, form, names in every_route():
        found = [(label, url) for label, url in _filled(form, names, {}, {}) if re.match(pattern, url[1:])]
        urls |= found[-1:] if "board" in names else found
    return urls


def _choices(filters):
    """For each filter, its values by label."""
    people = {f"<{label}>": address for label, address in _people().items() if label != "guardian"}
    typed = {"worker": {"claude": "claude"} | {key: people[key] for key in ("<worker>", "<nobody>")}}
    middle = Decision.objects.order_by("id")[Decision.objects.count() // 2]
    typed |= {side: {"<midway>": iso_date(middle.recorded_at)} for side in ("since", "until")}
    typed["judge"] = {"jev": "jev-1.14.0", "unknown": "nobody"}
    return {
        name: {value: value for value, _ in each.extra["choices"]}
        if "choices" in each.extra
        else typed.get(name, people)
        for name, each in filters.base_filters.items()
        if name != "set"
    }


def filter_urls(prefix, *, combined):
    """Each list under the prefix with every single filter, or with every combination of several."""
    urls = {}
    for noun, (filters, _) in LISTS.items():
        choices = _choices(filters)
        for labels in product(*([None, *values] for values in choices.values())):
            used = {name: label for name, label in zip(choices, labels, strict=True) if label}
            if used and (len(used) > 1) == combined:
                query = urlencode({name: choices[name][label] for name, label in used.items()})
                urls[f"{prefix}{noun}/?{urlencode(used, safe='<> ')}"] = f"{prefix}{noun}/?{query}"
    return urls


def paging_urls():
    urls = {}
    for noun, (_, rows) in LISTS.items():
        order = BY_AGE if noun == "workers" else ("-id",)
        ordered = rows.order_by(*order)
        cursor = cursor_at(ordered[max(ordered.count() - 60, 0)], order)
        for side in ("after", "before"):
            urls[f"/{noun}/?{side}=<near the end>"] = f"/{noun}/?{urlencode({side: cursor}, doseq=True)}"
        api = f"/api/v1/{noun}/"
        urls[f"{api}?cursor=<near the end>"] = f"{api}?{urlencode({'cursor': SEPARATOR.join(cursor)})}"
        urls[f"{api}?limit={MAX_LIMIT}"] = f"{api}?limit={MAX_LIMIT}"
    return urls


def search_urls():
    first, last = Task.objects.earliest("id"), Task.objects.latest("id")
    queries = {
        "title": last.title,
        "common word": last.title.split()[0],
        "words that never meet": "invoice contract",
        "unknown word": "zeppelin",
        "number": "7",
        "address": _people()["worker"],
        "subject": first.subject,
        "record": Decision.objects.earliest("id").payload_hash,
    }
    return {
        f"{path}?q=<{label}>": f"{path}?{urlencode({'q': query})}"
        for path in ("/search/", "/api/v1/search/")
        for label, query in queries.items()
    }


def feed_and_treasury_urls():
    people, events = _people(), "/api/v1/events/"
    queries = {f"address=<{label}>": f"address={address}" for label, address in people.items()}
    queries |= {f"kind={kind}": f"kind={kind}" for kind in ("Posted", "Vetoed", "OwnershipTransferred")}
    queries |= {
        "address=<busy poster>&kind=Vetoed": f"address={people['busy poster']}&kind=Vetoed",
        "task=<last>": f"task={Task.objects.latest('id').number}",
        "after=<midway>": f"after={FeedEntry.last_id() // 2}",
    }
    urls = {f"{events}?{label}": f"{events}?{query}&limit={MAX_LIMIT}" for label, query in queries.items()}
    lists = ("/treasury/", "/api/v1/treasury/entries/")
    plain = [f"{path}?kind={kind}" for path in lists for kind in EntryKind.values]
    plain += [f"/api/v1/{path}/?limit={MAX_LIMIT}" for path in ("treasury/entries", "settings/history")]
    return urls | {url: url for url in plain}


def sweep():
    """Every route, and each list's single filters, deep pages and searches."""
    filtered = filter_urls("/", combined=False) | filter_urls("/api/v1/", combined=False)
    return route_urls() | filtered | paging_urls() | search_urls() | feed_and_treasury_urls()
