"""Which judge goes first, and how sure it must be."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from django.conf import settings

from decisions.jev.basis_points import from_bps, to_bps
from decisions.jev.endpoints import Endpoint, configured_endpoint

DEFAULT_RELEASE = "jev-1.14.0"
_MODEL_NAME = re.compile(r"[\w~@+:./-]{1,128}", re.ASCII)


class Backend(StrEnum):
    JEV = "jev"
    GENERATIVE = "generative"


class InvalidPolicy(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def default_release() -> str:
    return settings.JEV_MODEL if _is_pin(settings.JEV_MODEL) else DEFAULT_RELEASE


@dataclass(frozen=True)
class Policy:
    backend: Backend = Backend.JEV
    min_confidence_bps: int = 9_000
    release: str = field(default_factory=default_release)

    def endpoint(self) -> Endpoint | None:
        """Who is asked first. None when the policy or the settings leave only the generative judge."""
        return configured_endpoint(self.release) if self.backend is Backend.JEV else None

    def as_json(self) -> dict[str, Any]:
        return {
            "backend": self.backend.value,
            "min_confidence": from_bps(self.min_confidence_bps),
            "model": self.release,
        }

    def changed(self, given: object) -> "Policy":
        """This policy with the given keys of its JSON form replaced."""
        if not isinstance(given, Mapping):
            raise InvalidPolicy("", "The decision policy must be an object.")
        fields = self.as_json()
        if strays := [key for key in given if key not in fields]:
            raise InvalidPolicy("", f"A decision policy has only {', '.join(fields)}, not {strays[0]!r}.")
        fields |= given
        backend, confidence, release = str(fields["backend"]).strip().lower(), *list(fields.values())[1:]
        if backend not in tuple(Backend):
            raise InvalidPolicy("backend", "The decision engine must be jev or generative.")
        if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
            raise InvalidPolicy("min_confidence", "The minimum confidence must be a number from 0 to 1.")
        if not _is_pin(release):
            raise InvalidPolicy("model", f"The model must be a pinned release, such as {DEFAULT_RELEASE}.")
        return replace(self, backend=Backend(backend), min_confidence_bps=to_bps(confidence), release=release)


def _is_pin(name: object) -> bool:
    return isinstance(name, str) and bool(_MODEL_NAME.fullmatch(name)) and not name.endswith("latest")
