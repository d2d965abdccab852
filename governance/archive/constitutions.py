"""The versions of the constitution that decisions are made under.

A set that holds its constitution has them on chain. For any other set, `Constitution` keeps the rules that
requests have carried, and `FileRules` those that this install's network file has given.
"""

import json
from collections.abc import Collection
from contextlib import suppress

from django.db.models import Max, Subquery
from django.db.models.fields.json import KT

from governance.chain.network import Network
from governance.constitution.presets import rules_in_file
from governance.constitution.rules import Site, hash_of_rules, read_back
from governance.constitution.text import DEFAULT, ConstitutionError, hash_of_text, parse
from governance.constitution.versions import Version, in_force, versions_from
from governance.models import Constitution, ConstitutionText, Decision, Event, FileRules, Settings


def published_texts(network: Network, hashes: Collection[str]) -> dict[str, str]:
    """Those that the mirror or the network file has. Bytes that are not UTF-8 are no text."""
    first_events = ConstitutionText.objects.filter(hash__in=hashes).values("first_event")
    texts = [event.text("text") for event in Event.objects.filter(id__in=first_events)]
    return {hash_of_text(text): text for text in (network.constitution, *texts) if text}


def chain_versions(network: Network, set_number: int) -> list[Version]:
    """Oldest first. Empty for a set that holds no constitution, or whose first block is not read yet."""
    if not network.numbered(set_number).features.amendments:
        return []
    events = Event.objects.filter(about=f"settings:{set_number}", name="ConstitutionSet").order_by("id")
    found = [(event.id, event.timestamp, event.args["hash"]) for event in events]
    return versions_from(set_number, found, published_texts(network, [digest for *_, digest in found]))


def text_in_force(network: Network) -> str:
    """The active set's constitution, in one query, since every page needs it. Empty if it has none."""
    if not network.active.features.amendments:
        return ""
    set_number = len(network.sets)
    digest = Settings.objects.filter(set_number=set_number).values(digest=KT("values__constitution"))
    text = ConstitutionText.objects.filter(set_number=set_number, hash=Subquery(digest))
    event = Event.objects.filter(id=Subquery(text.values("first_event"))).first()
    return event.text("text") if event else network.constitution


def site_of(network: Network) -> Site:
    with suppress(ConstitutionError):
        return parse(text_in_force(network) or DEFAULT).site
    return parse(DEFAULT).site


def stored_version(row: Constitution) -> Version:
    return Version(row.hash, row.version, row.first_used_at, read_back(tuple(row.rules)))


def note_version(rules: list[str], version: int, used_at: int) -> Constitution:
    """Keep these rules, or move their first use back to `used_at`."""
    defaults = {"version": version, "rules_json": json.dumps(rules).encode(), "first_used_at": used_at}
    stored, _ = Constitution.objects.get_or_create(hash=hash_of_rules(rules), defaults=defaults)
    if used_at < stored.first_used_at:
        stored.first_used_at = used_at
        stored.save(update_fields=["first_used_at"])
    return stored


def _our_rules(network: Network) -> Version:
    """What our brain sends on a set that holds no constitution. New rules get the next number, unsaved."""
    book = rules_in_file(network)
    if stored := Constitution.objects.filter(hash=book.hash).first():
        return stored_version(stored)
    latest = Constitution.objects.aggregate(latest=Max("version", default=0))["latest"]
    return Version(book.hash, latest + 1, None, book)


def current_version(network: Network, set_number: int, now: int) -> Version | None:
    """What the set's next change is judged under. Another brain's rules are known only from its records."""
    if network.numbered(set_number).features.amendments:
        return in_force(chain_versions(network, set_number))
    return _our_rules(network) if network.operated else _stored_at(now)


def version_to_ask_under(network: Network, set_number: int, now: int) -> Version | None:
    """As `current_version`, with new rules noted as first used now."""
    version = current_version(network, set_number, now)
    if version is None or version.first_used_at is not None:
        return version
    # The first version stands for all that came before this install first ran.
    return stored_version(note_version(version.rules, version.version, now if version.version > 1 else 0))


def version_behind(network: Network, decision: Decision) -> Version | None:
    """The version that was in force when the decision was recorded."""
    if decision.contracts.features.amendments:
        return in_force(chain_versions(network, decision.set_number), decision.first_event)
    if Constitution.objects.exists():
        return _stored_at(decision.recorded_at)
    return current_version(network, decision.set_number, decision.recorded_at)


def _stored_at(moment: int) -> Version | None:
    row = Constitution.objects.filter(first_used_at__lte=moment).order_by("first_used_at", "version").last()
    return stored_version(row) if row else None


def file_history(network: Network) -> list[FileRules]:
    """The rules that the network file has given, oldest first, as far as they have been noted.

    Before any are, an install that is the brain has those that it has sent.
    """
    noted = list(FileRules.objects.order_by("id"))
    if noted or not network.operated:
        return noted
    sent = Constitution.objects.order_by("first_used_at", "version")
    return [FileRules(rules=each.rules, since=each.first_used_at) for each in sent]
