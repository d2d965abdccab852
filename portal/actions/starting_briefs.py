"""The briefs that a new task starts from. Each can be posted as it is."""

from dataclasses import dataclass

from decisions.documents.brief import Brief


@dataclass(frozen=True)
class StartingBrief:
    label: str
    advice: str
    brief: Brief


_WRITING = """\
Write the email that tells a bakery's newsletter readers about its new opening hours.

Use all of these facts, and invent no others:

- From 1 March the shop opens at 6:30, an hour earlier, Monday to Friday.
- Weekend hours stay 8:00 to 14:00.
- In March, coffee is free with any loaf bought before 7:30.

Start with a subject line. Keep the body between 60 and 120 words, warm and plain. Send only the email."""

_EXTRACTION = """\
Read this invoice, and reply with one JSON object and nothing else. Give the dates as YYYY-MM-DD, and the \
total with tax as a number.

> Invoice INV-2041 from Example Paper Ltd, issued on 3 March 2026 and due 30 days later.
> 12 reams of A4 at EUR 4.50 each, and 2 toner cartridges at EUR 38.00 each. Add 20% tax.

```json schema
{
  "type": "object",
  "properties": {
    "number": {"type": "string"},
    "issued": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
    "due": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
    "currency": {"type": "string", "pattern": "^[A-Z]{3}$"},
    "total": {"type": "number"}
  },
  "required": ["number", "issued", "due", "currency", "total"],
  "additionalProperties": false
}
```"""

_CODE = """\
Write a Python function `count_vowels(text)` that returns how many of the letters a, e, i, o and u are in \
`text`, in either case.

Reply with the function in one fenced `python` block. These checks run after it:

```python checks
assert count_vowels("") == 0
assert count_vowels("rhythm") == 0
assert count_vowels("banana") == 3
assert count_vowels("AEIOU and aeiou") == 11
```"""

STARTING_BRIEFS = {
    "writing": StartingBrief(
        "Writing",
        "No code can check writing, so name every fact and limit that matters to you.",
        Brief(
            "Announce a bakery's new opening hours",
            _WRITING,
            (
                "Has every fact right, invents none, keeps to the length, and could be sent as it is",
                "Has every fact right and invents none, but its wording or length needs a light edit",
                "Leaves out a fact, gets one wrong, or invents one",
                "Is not the email that was asked for",
            ),
            1,
        ),
    ),
    "extraction": StartingBrief(
        "Extraction with a schema",
        "Work that does not fit the block marked “json schema” is refused, whatever the judge says.",
        Brief(
            "Extract an invoice's key facts as JSON",
            _EXTRACTION,
            (
                "Every value is right, the due date and the total included",
                "Has the right shape, but a value is wrong",
                "Is not the JSON that was asked for",
            ),
            0,
        ),
    ),
    "code": StartingBrief(
        "Code with checks",
        "The block marked “python checks” runs after the worker's code. Work that fails it is refused, "
        "whatever the judge says.",
        Brief(
            "Count the vowels in a text",
            _CODE,
            (
                "Passes the checks, and is right for any text",
                "Passes the checks only by treating their inputs specially",
                "Fails a check, or holds no code",
            ),
            0,
        ),
    ),
}
