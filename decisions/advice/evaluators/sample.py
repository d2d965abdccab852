"""What an evaluator is run on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from decisions.advice.evaluators.rubric import Kind, Refused, refuse_strays
from decisions.records.canonical import canonical_text
from decisions.text import storable

MAX_BYTES = 1_000_000
MAX_CLAIMS = 100
MAX_CLAIM = 2_000
PARTS = ["input", "output", "evidence", "trace", "claims"]


@dataclass(frozen=True)
class Sample:
    # `input`, `output`, `evidence` and `trace`, each any JSON. Empty ones are left out.
    parts: Mapping[str, Any]
    # Given only when the output's claims are known already.
    claims: tuple[str, ...] | None
    text: str

    @classmethod
    def read(cls, kind: Kind, given: object) -> "Sample":
        if not isinstance(given, Mapping):
            raise Refused("sample", "The sample must be an object.")
        refuse_strays("sample", given, PARTS)
        parts = {name: value for name, value in given.items() if value not in (None, "", [], {})}
        try:
            text = canonical_text(parts)
        except (ValueError, RecursionError):
            raise Refused("sample", "The sample holds a number or a nesting that JSON cannot keep.") from None
        if len(text.encode()) > MAX_BYTES:
            raise Refused("sample", f"The sample is larger than the limit of {MAX_BYTES:,} bytes.")
        about_claims = kind in (Kind.CLAIMS, Kind.GROUNDING)
        alternative = "claims" if about_claims else "trace"
        if "output" not in parts and alternative not in parts:
            raise Refused("sample.output", f"Give the output to judge, or its {alternative}.")
        if "claims" not in parts:
            return cls(parts, None, text)
        claims = claim_list(parts.pop("claims"))
        if claims is None or not about_claims:
            raise Refused(
                "sample.claims",
                f"Claims are a list of at most {MAX_CLAIMS} texts of up to {MAX_CLAIM:,} characters, "
                "for claim scoring and grounding only.",
            )
        return cls(parts, claims, text)

    def only(self, *names: str) -> dict[str, Any]:
        return {name: self.parts[name] for name in names if name in self.parts}


def claim_list(given: object) -> tuple[str, ...] | None:
    """The distinct claims, or None if this is no list of claims within the limits."""
    if not isinstance(given, list) or len(given) > MAX_CLAIMS:
        return None
    if not all(isinstance(claim, str) and len(claim) <= MAX_CLAIM for claim in given):
        return None
    return tuple(dict.fromkeys(storable(claim).strip() for claim in given if claim.strip()))
