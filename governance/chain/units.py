"""Amounts, percentages, durations, moments and addresses, as people read and type them. No floats."""

import re
from datetime import UTC, datetime

from decisions.questions.figures import USDG_DECIMALS as USDG_DECIMALS
from decisions.questions.figures import checksum as checksum
from decisions.questions.figures import decimal_text as decimal_text
from decisions.questions.figures import percent as percent

HOUR = 3_600
DAY = 24 * HOUR
BRAIN_DECIMALS = 18
# One whole token, in base units.
USDG: int = 10**USDG_DECIMALS
BRAIN: int = 10**BRAIN_DECIMALS
MAX_UINT128 = 2**128 - 1
LAST_MOMENT = 253_402_300_799 - DAY
"""The last time that a calendar date can show in every zone. The chain allows far later ones."""

_SECONDS = {"day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_DURATION_UNITS = {
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
}


class UnitError(ValueError):
    """What was typed cannot be read. The message names the cause, for the person who typed it."""


def usdg(units: int) -> str:
    return f"{decimal_text(units, USDG_DECIMALS, at_least=2, grouped=True)} USDG"


def brain(units: int) -> str:
    return f"{decimal_text(units, BRAIN_DECIMALS, grouped=True)} BRAIN"


def share(units: int, basis_points: int) -> int:
    """That share of an amount, rounded down as the contracts do."""
    return units * basis_points // 10_000


def duration(seconds: int, *, parts: int = 4) -> str:
    """`1 day 23 hours 59 minutes`. Exact, unless `parts` keeps only the largest units."""
    words = []
    for unit, size in _SECONDS.items():
        count, seconds = divmod(seconds, size)
        if count:
            words.append(f"{count:,} {unit}{'s' * (count != 1)}")
    return " ".join(words[:parts]) or "0 seconds"


def moment(timestamp: int) -> str:
    if timestamp > LAST_MOMENT:
        return f"Unix time {timestamp}"
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%d %H:%M UTC")


def short_address(address: str) -> str:
    """Two addresses can shorten alike, so never use this where money or power moves."""
    return f"{checksum(address)[:6]}…{checksum(address)[-4:]}"


def parse_address(text: str) -> str:
    """The address in lower case. Mixed case is a checksum, and must be right."""
    text = text.strip()
    if not re.fullmatch("0[xX][0-9a-fA-F]{40}", text):
        raise UnitError("An address is 0x followed by 40 hex digits.")
    digits = text[2:]
    if digits not in (digits.lower(), digits.upper(), checksum(text)[2:]):
        raise UnitError("This address fails its checksum, so it probably holds a typo. Copy it again.")
    return "0x" + digits.lower()


def _whole_and_fraction(text: str) -> tuple[str, str]:
    if re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", text):
        raise UnitError(
            f"{text} is ambiguous: write {text.replace(',', '')}, or {text.replace(',', '.')} for decimals."
        )
    for number in (
        r"([0-9]*)(?:[.,]([0-9]*))?",
        r"([1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.([0-9]*))?",
        r"([1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,([0-9]*))?",
        r"([1-9][0-9]{0,2}(?:[\s'_][0-9]{3})+)(?:[.,]([0-9]*))?",
    ):
        if (match := re.fullmatch(number, text)) and (match[1] or match[2]):
            return re.sub("[^0-9]", "", match[1]), match[2] or ""
    if text.startswith(("-", "\u2212")):
        raise UnitError("It cannot be negative.")
    if re.fullmatch("[0-9.,]+[eE][-+]?[0-9]+", text):
        raise UnitError("Write the number out in full, with no exponent.")
    raise UnitError("That is not a number. Write it in digits, such as 1.5.")


def parse_amount(text: str, decimals: int, *, symbol: str = "", maximum: int = MAX_UINT128) -> int:
    """Base units from a typed number, which may end with its `symbol`."""
    text = text.strip().lower().removesuffix(symbol.lower()).strip()
    if len(text) > 120:
        raise UnitError("That number is too long.")
    whole, fraction = _whole_and_fraction(text)
    fraction = fraction.rstrip("0")
    if len(fraction) > decimals:
        raise UnitError(f"It can have at most {decimals} decimals." if decimals else "Use a whole number.")
    units = int((whole or "0") + fraction.ljust(decimals, "0"))
    if units > maximum:
        raise UnitError(f"It can be at most {decimal_text(maximum, decimals, grouped=True)}.")
    return units


def parse_usdg(text: str) -> int:
    return parse_amount(text, USDG_DECIMALS, symbol="USDG")


def parse_brain(text: str) -> int:
    return parse_amount(text, BRAIN_DECIMALS, symbol="BRAIN")


def parse_percent(text: str) -> int:
    """Basis points, from 0% to 100%."""
    return parse_amount(text, 2, symbol="%", maximum=10_000)


def parse_duration(text: str) -> int:
    """Seconds from `90 min`, `1.5h` or `1 day, 6 hours`."""
    text = text.strip().lower()
    if len(text) > 120:
        raise UnitError("That is too long for a duration.")
    *pieces, rest = re.split(r"\s*([a-z]+)(?:,? and |,|\s)*", text)
    if rest or not pieces or any(unit not in _DURATION_UNITS for unit in pieces[1::2]):
        raise UnitError("Give a number and its unit, such as 30 minutes, 6 hours or 2 days.")
    terms = zip(pieces[::2], pieces[1::2], strict=True)
    seconds, part = divmod(
        sum(parse_amount(count, 6) * _DURATION_UNITS[unit] for count, unit in terms), 10**6
    )
    if part:
        raise UnitError("It must come to a whole number of seconds.")
    if seconds >= 2**64:
        raise UnitError("That is longer than the chain can count.")
    return seconds
