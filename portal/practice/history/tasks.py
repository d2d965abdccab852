"""The sample's paid tasks, each with the text that a scripted account delivers for it."""

from dataclasses import dataclass
from textwrap import dedent

from decisions.documents.brief import Brief
from decisions.documents.fences import fenced

_CODE_LEVELS = (
    "Follows the brief for any input, and is easy to read",
    "Follows the brief for any input",
    "Misses a case that the brief names",
    "No working function",
)


@dataclass(frozen=True)
class SampleTask:
    brief: Brief
    work: str


def _code(title: str, asked: str, checks: list[str], code: str) -> SampleTask:
    block = fenced("python checks", "\n".join(f"assert {check}" for check in checks))
    text = f"{asked}\n\nDeliver one fenced python block that uses only the standard library.\n\n{block}"
    return SampleTask(Brief(title, text, _CODE_LEVELS, 1), fenced("python", dedent(code).strip()))


def _prose(title: str, asked: str, best: str, work: str = "") -> SampleTask:
    return SampleTask(
        Brief(title, asked, (best, "Usable after some editing", "Not what was asked for"), 0), work
    )


SLUG = _code(
    "Turn a title into a URL slug",
    "Write `slug(title)`. It keeps letters and digits in lower case, and joins the words with hyphens.",
    ['slug("Hello, World!") == "hello-world"', 'slug("  10 tips -- part 2 ") == "10-tips-part-2"'],
    """
    import re

    def slug(title):
        return "-".join(re.findall(r"[a-z0-9]+", title.lower()))
    """,
)
SPLIT_BILL = _code(
    "Split a bill without losing a cent",
    "Write `split(cents, people)`. The shares sum to the bill and differ by at most a cent, largest first.",
    ["split(1000, 3) == [334, 333, 333]", "split(2, 4) == [1, 1, 0, 0]"],
    """
    def split(cents, people):
        share, extra = divmod(cents, people)
        return [share + (place < extra) for place in range(people)]
    """,
)
PAGE_RANGES = _code(
    "Expand a printer's page ranges",
    "Write `pages(text)`, which turns `1-3, 7` into a sorted list of pages with none repeated.",
    ['pages("1-3, 7") == [1, 2, 3, 7]', 'pages("5,4-6") == [4, 5, 6]'],
    """
    def pages(text):
        found = set()
        for part in text.split(","):
            first, _, last = part.partition("-")
            found.update(range(int(first), int(last or first) + 1))
        return sorted(found)
    """,
)
ISBN = _code(
    "Validate an ISBN-13",
    "Write `is_isbn(text)`. Hyphens aside, its 13 digits, weighted 1 and 3 in turn, sum to a multiple of 10.",
    ['is_isbn("978-0-306-40615-7")', 'not is_isbn("978-0-306-40615-8")', 'not is_isbn("978")'],
    """
    def is_isbn(text):
        digits = text.replace("-", "")
        if len(digits) != 13 or not digits.isdecimal():
            return False
        return sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10 == 0
    """,
)
FLATTEN = _code(
    "Flatten nested settings into dotted keys",
    "Write `flatten(settings)`, which turns nested dicts into one dict whose keys are joined by dots.",
    ['flatten({"db": {"pool": {"size": 5}}, "debug": False}) == {"db.pool.size": 5, "debug": False}'],
    """
    def flatten(settings, prefix=""):
        flat = {}
        for key, value in settings.items():
            flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        return flat
    """,
)
VERSIONS = _code(
    "Sort version numbers",
    "Write `newest_first(versions)` for versions such as `1.10.2`. Each part is compared as a number.",
    ['newest_first(["1.9.0", "1.10.2", "0.12.0"]) == ["1.10.2", "1.9.0", "0.12.0"]'],
    """
    def newest_first(versions):
        return sorted(versions, key=lambda version: [int(part) for part in version.split(".")], reverse=True)
    """,
)
BACKOFF = _code(
    "Schedule retries with a capped backoff",
    "Write `delays(first, cap, tries)`: the seconds to wait before each try, doubling up to the cap.",
    ["delays(2, 20, 5) == [2, 4, 8, 16, 20]", "delays(1, 1, 0) == []"],
    """
    def delays(first, cap, tries):
        return [min(first * 2**attempt, cap) for attempt in range(tries)]
    """,
)
DURATION = _code(
    "Read a duration such as 1h30m",
    "Write `seconds(text)` for durations made of whole hours (`h`), minutes (`m`) and seconds (`s`).",
    ['seconds("1h30m") == 5400', 'seconds("45s") == 45'],
    """
    import re

    def seconds(text):
        units = {"h": 3600, "m": 60, "s": 1}
        return sum(int(count) * units[unit] for count, unit in re.findall(r"(\\d+)([hms])", text))
    """,
)
MASK = _code(
    "Mask all but the last four digits",
    "Write `mask(number)`, which turns every digit but the last four into `*`, and keeps spaces.",
    ['mask("1234 5678 9012") == "**** **** 9012"', 'mask("123") == "123"'],
    """
    import re

    def mask(number):
        return re.sub(r"\\d(?=(?:\\D*\\d){4})", "*", number)
    """,
)
DEDUPE = _code(
    "Drop repeated tags and keep their order",
    "Write `unique(tags)`. Letter case does not tell tags apart, and the first spelling is kept.",
    ['unique(["API", "docs", "api", "Docs", "ci"]) == ["API", "docs", "ci"]'],
    """
    def unique(tags):
        first = {}
        for tag in tags:
            first.setdefault(tag.casefold(), tag)
        return list(first.values())
    """,
)
COLUMN = _code(
    "Name a spreadsheet column",
    "Write `column(number)`: 1 is `A`, 26 is `Z` and 27 is `AA`.",
    ['column(1) == "A"', 'column(26) == "Z"', 'column(703) == "AAA"'],
    """
    def column(number):
        name = ""
        while number:
            number, letter = divmod(number - 1, 26)
            name = chr(65 + letter) + name
        return name
    """,
)

# The work for these three fails its checks.
LEAP_YEAR = _code(
    "Count the days in February",
    "Write `february(year)` for the Gregorian calendar, centuries included.",
    ["february(2024) == 29", "february(2000) == 29", "february(1900) == 28"],
    """
    def february(year):
        return 29 if year % 4 == 0 else 28
    """,
)
MEDIAN = _code(
    "Find the median response time",
    "Write `median(times)`. For an even count, it is the mean of the two in the middle.",
    ["median([30, 10, 20]) == 20", "median([10, 40, 20, 30]) == 25"],
    """
    def median(times):
        return sorted(times)[len(times) // 2]
    """,
)
ORDINAL = _code(
    "Write a number as an ordinal",
    "Write `ordinal(number)` in English, as in `1st`, `22nd` and `113th`.",
    ['ordinal(1) == "1st"', 'ordinal(22) == "22nd"', 'ordinal(113) == "113th"'],
    """
    def ordinal(number):
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    """,
)

RELEASE_NOTE = _prose(
    "Write a release note in two sentences",
    "Exports now run in the background, and a link is mailed when the file is ready. Links last 7 days."
    " Tell customers this in two plain sentences.",
    "Two plain sentences that give all three facts",
    "Exports now run in the background. We mail you a link to the file, which lasts for 7 days.",
)
GLOSSARY = _prose(
    "Define escrow, bond and timelock for a glossary",
    "Define each of the three words in one sentence, for a reader who has never used a blockchain.",
    "Three right definitions with no jargon",
)
SQL_QUERY = _prose(
    "Find customers with no order this year",
    "The tables are `customers(id, name)` and `orders(id, customer_id, placed_on)`. Write the SQL.",
    "Gives exactly those customers, also when they have never ordered",
)
ERROR_MESSAGE = _prose(
    "Reword an upload error",
    "Users see `ERR_413 payload rejected` when a file is over 25 MB. Say what happened and what to do.",
    "Names the limit and a remedy, in under 20 words",
    "This file is over the 25 MB limit. Compress it or split it, and try again.",
)
CRON = _prose(
    "Explain a cron line",
    "Say in one sentence when `15 6 * * 1-5` runs.",
    "Gives the right time and days",
    "It runs at 06:15 from Monday to Friday.",
)
TRANSLATION = _prose(
    "Translate a checkout page's buttons into German",
    "Translate these for a web shop: Add to basket, Go to checkout, Pay now, Cancel order.",
    "All four are what a German shop would write",
)
POSTMORTEM = _prose(
    "Outline a review of an outage",
    "A certificate expired and logins failed for 40 minutes. Give a review's headings, with a question each.",
    "Covers impact, timeline, cause and prevention, and blames nobody",
)
