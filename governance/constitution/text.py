"""A constitution's text: the TOML file that goes on chain, read into a `RuleBook`.

Watchers read every version that was ever in force, so what this accepts may grow, and must never shrink.
"""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from decisions.keccak import keccak_hex
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.units import UnitError, parse_address
from governance.constitution.catalogue import Field, Unit
from governance.constitution.floors import BOUNDABLE, MARKET_BOUNDS, TRANSFERS_IN_PERIOD, Floor, Payee
from governance.constitution.rules import Rule, RuleBook, Site

# The executor takes no more.
MOST_BYTES = 32_768
# An amendment's question holds the old rules twice and the new ones once, and must fit what Jev can read.
MOST_RULES, MOST_RULE_TEXT, MOST_PAYEES = 60, 12_000, 40
_SITE_LENGTHS = {"name": 40, "description": 400, "contact": 200}
_LONGEST_PAYEE_NAME = 60

DEFAULT = Path(__file__).with_name("default.toml").read_text(encoding="utf-8")
DEFAULT_FOR_TESTING = DEFAULT.replace('timelock = { min = "1 day"', 'timelock = { min = "1 hour"')
"""For a test or practice network, whose timelock is short."""


class ConstitutionError(ValueError):
    """The text is no constitution. The message names the place and the cause, for its author."""


def hash_of_text(text: str) -> str:
    """What the executor knows it by."""
    return keccak_hex(text.encode())


def tidied(typed: str) -> str:
    """The text as it goes on chain, however an editor or a browser ended its lines."""
    return re.sub("\r\n?", "\n", typed.removeprefix("\ufeff")).strip() + "\n"


def read_file(path: Path) -> str:
    """The file's text, checked."""
    try:
        with path.open(encoding="utf-8") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ConstitutionError(f"It cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConstitutionError("It is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    # Line numbers in a message are those of the file as it was saved.
    parse(text.removeprefix("\ufeff"))
    parse(tidied(text))
    return tidied(text)


@lru_cache(maxsize=64)
def parse(text: str) -> RuleBook:
    """Raises `ConstitutionError`."""
    if len(text.encode(errors="replace")) > MOST_BYTES:
        raise ConstitutionError(f"A constitution can be at most {MOST_BYTES:,} bytes long.")
    document = _table(_toml(text), "The file", ("site", "rule", "payees"))
    return RuleBook(
        _rules(document.get("rule")), _payees(document.get("payees", {})), _site(document.get("site", {}))
    )


def _toml(text: str) -> dict[str, Any]:
    try:
        text.encode()
        # Decimals stay text, so that no amount is rounded.
        return tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        shown = f" The line is: {line[:100]}" if line else ""
        raise ConstitutionError(f"It is not valid TOML: {error}.{_advice(line, error)}{shown}") from None
    except (ValueError, RecursionError):
        raise ConstitutionError("It is not valid TOML.") from None


def _advice(line: str, error: Exception) -> str:
    if re.search("[=,{]\\s*[\u201c\u201d\u2018\u2019\u201e\u00ab]", line):
        return ' Use straight quotes ("), not curly ones.'
    if "\u00a0" in line:
        return " It has a no-break space. Type an ordinary one."
    if line.lower() == "[rule]":
        return " Each rule starts with [[rule]], in double brackets."
    if "overwrite" in str(error):
        return " A name is given twice. Is a [[rule]] line missing above it?"
    if re.search(r"=\s*[^\s\"'{]", line):
        return ' Put words, addresses and amounts with their units in quotes, as in "5%".'
    if line.count('"') % 2:
        return ' A quote is not closed. Text of several lines goes between """ and """.'
    return ""


def _table(found: object, place: str, known: Collection[str]) -> dict[str, Any]:
    """Its values by their known names, which may be typed in any case, and with `_` for `-`."""
    if not isinstance(found, dict):
        raise ConstitutionError(f"{place} must be a table with the names {', '.join(known)}.")
    table = {}
    for typed, value in found.items():
        name = re.sub("[_ ]", "-", typed.strip().lower())
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
            raise ConstitutionError(f"{place} has an unknown name, {typed[:40]}. {advice}")
        if name in table:
            raise ConstitutionError(f"{place} gives {name} twice.")
        table[name] = value
    return table


def _words(found: object, place: str, longest: int) -> str:
    """On one line."""
    if not isinstance(found, str):
        raise ConstitutionError(f"{place} must be text in quotes.")
    words = " ".join(found.split())
    if len(words) > longest:
        raise ConstitutionError(f"{place} has {len(words):,} characters, and the limit is {longest:,}.")
    return words


def _site(found: object) -> Site:
    table = _table(found, "[site]", _SITE_LENGTHS)
    words = {name: _words(value, f"The site's {name}", _SITE_LENGTHS[name]) for name, value in table.items()}
    site = Site(**{name: value for name, value in words.items() if value})
    if not re.fullmatch(r"|https://\S+|[^\s@:]+@[^\s@]+", site.contact):
        raise ConstitutionError("The site's contact must be an email address, or a link starting https://.")
    return site


def _rules(found: object) -> tuple[Rule, ...]:
    if not isinstance(found, list) or not found:
        raise ConstitutionError('It needs a rule: the line [[rule]], and under it text = "...".')
    rules: list[Rule] = []
    bounded: dict[str, int] = {}
    for number, entry in enumerate(found, 1):
        table = _table(entry, f"Rule {number}", ("text", *BOUNDABLE))
        principle = _words(table.pop("text", ""), f"The text of rule {number}", MOST_RULE_TEXT)
        if not principle:
            raise ConstitutionError(f'Rule {number} needs a text = "..." that says what it is for.')
        for name in table:
            if bounded.setdefault(name, number) != number:
                raise ConstitutionError(f"Rules {bounded[name]} and {number} both bound {name}. Keep one.")
        floors = (each for name, it in table.items() for each in _floors(it, f"Rule {number}, {name}", name))
        rules.append(Rule(principle, tuple(floors)))
    if len(rules) > MOST_RULES or sum(len(rule.principle) for rule in rules) > MOST_RULE_TEXT:
        raise ConstitutionError(
            f"The judge can be given at most {MOST_RULES} rules, with {MOST_RULE_TEXT:,} characters in all."
        )
    return tuple(rules)


def _floors(found: object, place: str, name: str) -> Iterator[Floor]:
    field = BOUNDABLE[name]
    if not isinstance(found, dict) or not found:
        raise ConstitutionError(f'{place}: write a bound as {{ min = "...", max = "..." }}, or one of them.')
    table = _table(found, place, ("max",) if field is TRANSFERS_IN_PERIOD else ("min", "max"))
    limits = {side: _limit(value, f"{place}, {side}", field) for side, value in table.items()}
    if limits.keys() == {"min", "max"} and limits["min"] > limits["max"]:
        raise ConstitutionError(f"{place}: its min is above its max.")
    # The value that a bound leaves closest to each outer limit must be within that limit.
    outer = [Floor(field, field.least, is_minimum=True), *(it for it in MARKET_BOUNDS if it.field == field)]
    outer += [] if field.most is None else [Floor(field, field.most, is_minimum=False)]
    for each in outer:
        if not each.holds(limits.get("max" if each.is_minimum else "min", each.limit)):
            raise ConstitutionError(f"{place}: no value is left, as the {field.noun} is always {each.bound}.")
    yield from (Floor(field, limits[side], side == "min") for side in ("min", "max") if side in limits)


def _limit(found: object, place: str, field: Field) -> int:
    # 5 could mean 5% or 5 basis points, and 0.05 could mean 5% or 0.05%.
    if field.unit is Unit.PERCENT and "%" not in str(found):
        raise ConstitutionError(f'{place}: write a percentage with its sign, as in "5%".')
    try:
        return int(field.unit.parse(str(found)))
    except UnitError as error:
        raise ConstitutionError(f"{place}: {error}") from None


def _payees(found: object) -> tuple[Payee, ...]:
    if not isinstance(found, dict):
        raise ConstitutionError('Payees go under the line [payees], each as "Its name" = "0x...".')
    if len(found) > MOST_PAYEES:
        raise ConstitutionError(f"It can name at most {MOST_PAYEES} payees.")
    payees: dict[str, Payee] = {}
    for typed, value in found.items():
        name = _words(typed, "A payee's name", _LONGEST_PAYEE_NAME)
        # The judge reads the payees in one sentence, where a name must not pass for another payee.
        if not name or ";" in name or re.search("0x[0-9a-f]{8}", name.lower()):
            raise ConstitutionError('Write a payee as "Its name" = "0x...", with no semicolon in the name.')
        try:
            address = parse_address(_words(value, f"The address of the payee {name}", 100))
        except UnitError as error:
            raise ConstitutionError(f"The payee {name}: {error}") from None
        if address == ZERO_ADDRESS:
            raise ConstitutionError(f"The payee {name} has the zero address.")
        if address in payees:
            raise ConstitutionError(f"The payees {payees[address].name} and {name} have the same address.")
        payees[address] = Payee(name, address)
    return tuple(payees.values())
