"""What addresses are called: by their role, or by the name that a worker chose.

A chosen name counts once the application that gave it is adopted. It belongs to the first worker to have
it, and never counts if it could pass for a role or an address.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from confusable_homoglyphs.confusables import is_confusable

from governance.chain.identifiers import HOUSE_MODEL_NAMES, ZERO_ADDRESS
from governance.chain.network import current_network
from governance.guardian.addresses import SEATS
from governance.guardian.veto import Seat
from governance.models import Change, Settings

_SAME_TO_THE_EYE = str.maketrans("0i1|5", "ollls")
_LIKE_AN_ADDRESS = re.compile(r"\b[0o]x[0-9a-f]{4}")


def skeleton(name: str) -> str:
    """A name's letters and digits, so spelled that names which look alike have the same skeleton."""
    plain = _in_latin(name).translate(_SAME_TO_THE_EYE).replace("rn", "m").replace("vv", "w")
    return "".join(filter(str.isalnum, plain))


def _in_latin(name: str) -> str:
    return "".join(map(_as_latin, unicodedata.normalize("NFKD", name))).casefold()


def _as_latin(letter: str) -> str:
    """The plain Latin letter that Unicode says it can be mistaken for, or else itself."""
    found = [] if letter.isascii() else is_confusable(letter) or []
    twins = (twin["c"] for each in found for twin in each["homoglyphs"])
    return next((twin for twin in twins if twin.isascii()), letter)


_ROLE_WORDS = ("treasury", "guardian", "watcher", "admin", "brain", "judge", "Jev", "operator", "keeper")
_RESERVED = re.compile(
    "(?:{qualifier})*(?:{role})(?:{qualifier}|{role})*".format(
        role="|".join(
            map(skeleton, (*_ROLE_WORDS, "fee recipient", "house model", *HOUSE_MODEL_NAMES.values()))
        ),
        qualifier="|".join(map(skeleton, ("the", "official", "real", "chain", "safe", "contract", "house"))),
    )
)


def is_reserved(name: str) -> bool:
    """Whether the name could pass for a role, a house model or an address."""
    spelled = skeleton(name)
    return not spelled or bool(_RESERVED.fullmatch(spelled) or _LIKE_AN_ADDRESS.search(_in_latin(name)))


@dataclass(frozen=True)
class Names:
    """By address, in lower case."""

    roles: Mapping[str, str]
    chosen: Mapping[str, str]
    """Outside text."""
    owners: Mapping[str, str]
    """The address that has each skeleton."""

    def address_of(self, name: str) -> str | None:
        spelled = skeleton(name)
        roles = (address for address, role in self.roles.items() if spelled in _spellings(role))
        return next(roles, None) or self.owners.get(spelled)

    def why_refused(self, name: str, address: str) -> str:
        """Why this address may not call itself that, or nothing if it may."""
        if is_reserved(name):
            return "That name could pass for one of the market's roles or for an address. Choose another."
        if self.owners.get(skeleton(name), address) != address:
            return "Another worker has that name, or one that looks like it. Choose another."
        return ""


def _spellings(role: str) -> set[str]:
    bare = role.removeprefix("the ")
    return {skeleton(article + each) for each in (bare, *bare.split(" and ")) for article in ("", "the ")}


def current_names() -> Names:
    """It takes two queries, however many workers there are."""
    adopted = Change.objects.filter(proposal__is_application=True)
    latest = adopted.order_by("-id").values_list("first_event", "proposal__proposer", "proposal__title")
    return Names(_roles(), *_chosen_up_to(latest.first()))


def _roles() -> dict[str, str]:
    network, settings = current_network(), Settings.of()
    seat = Seat.from_settings(network.active, settings)
    # A gate that has lost the seat still names its Safe and its watcher.
    held = [key for key in SEATS if key in settings and (seat.gate or key not in ("safe", "watcher"))]
    roles = {settings[key]: SEATS[key] for key in reversed(held)}
    # Unless `deploy` is told otherwise, one Safe is both.
    if seat.guardian and seat.guardian == settings.get("admin"):
        roles[seat.guardian] = "the guardian and admin"
    for contracts in network.sets:
        roles |= {address: f"the {name} contract" for name, address in contracts.addresses.items()}
    roles[network.sets[-1].executor.address] = "the treasury"
    roles.pop(ZERO_ADDRESS, None)
    return roles


@lru_cache(maxsize=1)
def _chosen_up_to(latest: tuple[object, ...] | None) -> tuple[dict[str, str], dict[str, str]]:
    """Worked out again only when another application is the `latest` to be adopted."""
    chosen: dict[str, str] = {}
    owners: dict[str, str] = {}
    adopted = Change.objects.filter(proposal__is_application=True).order_by("id")
    for address, name in adopted.values_list("proposal__proposer", "proposal__title"):
        if not is_reserved(name) and owners.setdefault(skeleton(name), address) == address:
            chosen[address] = name
    return chosen, owners
