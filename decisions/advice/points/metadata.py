"""All that a point may tell Jev: a title, labels and rough counts. Never a brief, a result or an error."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from decisions.text import HIDDEN, cut

REDACTED = "[redacted]"
TITLE_LIMIT = 200
LABEL_LIMIT = 60

_CREDENTIAL = re.compile(
    r"""
      -----BEGIN.*
    | (?<=://)[^\s/@]+(?=@)
    | \b(?:bearer|basic)\s+(?=\S*[\d=_-])\S{6,}
    | [\w-]*(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|auth\w*|credentials?)["']?\s*[:=]\s*
      (?:bearer\s+|basic\s+)?(?:"[^"]*"|'[^']*'|\S+)
    | \b(?:password|passphrase|mnemonic|seed\ phrase)\s*(?:is\b|:).*
    | \b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi)[-_][\w-]{8,}
    | \b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}
    | (?=[\w+/=-]*\d)[\w+/=-]{20,}
    | [a-z]{32,}
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_BUCKETS = ((0, "0"), (1, "1"), (2, "2"), (9, "3-9"), (99, "10-99"), (999, "100-999"), (9_999, "1000-9999"))


@dataclass(frozen=True)
class Metadata:
    title: str = ""
    labels: Mapping[str, str | bool] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)

    def as_state(self) -> dict[str, Any]:
        return {
            "title": redact(self.title, TITLE_LIMIT),
            "labels": {
                name: label if isinstance(label, bool) else redact(label, LABEL_LIMIT)
                for name, label in self.labels.items()
            },
            "counts": {name: bucket(count) for name, count in self.counts.items()},
        }


def redact(text: str, limit: int) -> str:
    """The first line, without anything that looks like a credential."""
    line = HIDDEN.sub("", text.strip().partition("\n")[0])
    # Cut after redacting, so that the stump of a token is not left too short to be recognised.
    words = line if len(line) <= limit * 5 else line[: limit * 5].rpartition(" ")[0]
    return cut(_CREDENTIAL.sub(REDACTED, words), limit)


def bucket(count: int) -> str:
    return next((name for top, name in _BUCKETS if count <= top), "10000+")
