"""The versions of the constitution that decisions have been made under."""

import json

from django.db.models import Max

from governance.chain.network import Network
from governance.constitution.presets import rules_in_file
from governance.constitution.rules import hash_of_rules
from governance.models import Constitution


def note_version(rules: list[str], version: int, used_at: int) -> Constitution:
    """Keep these rules, or move their first use back to `used_at`."""
    defaults = {"version": version, "rules_json": json.dumps(rules).encode(), "first_used_at": used_at}
    stored, _ = Constitution.objects.get_or_create(hash=hash_of_rules(rules), defaults=defaults)
    if used_at < stored.first_used_at:
        stored.first_used_at = used_at
        stored.save(update_fields=["first_used_at"])
    return stored


def our_rules(network: Network) -> Constitution:
    """The rules that our brain sends on this network. New rules get the next number, and are not saved."""
    ours = rules_in_file(network)
    if stored := Constitution.objects.filter(hash=ours.hash).first():
        return stored
    latest = Constitution.objects.aggregate(latest=Max("version", default=0))["latest"]
    return Constitution(hash=ours.hash, version=latest + 1, rules_json=json.dumps(ours.texts).encode())


def our_version(network: Network, now: int) -> Constitution:
    """As `our_rules`, with new rules noted as first used now."""
    ours = our_rules(network)
    if not ours._state.adding:
        return ours
    # The first version stands for all that came before this install first ran.
    return note_version(ours.rules, ours.version, now if ours.version > 1 else 0)


def in_force_at(moment: int) -> Constitution | None:
    return Constitution.objects.filter(first_used_at__lte=moment).order_by("first_used_at", "version").last()
