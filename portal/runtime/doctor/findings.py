"""What one check found."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    name: str
    level: Level
    sentence: str
    fix: str = ""


def ok(name: str, sentence: str) -> Finding:
    return Finding(name, Level.OK, sentence)


def warning(name: str, sentence: str, fix: str) -> Finding:
    return Finding(name, Level.WARNING, sentence, fix)


def problem(name: str, sentence: str, fix: str) -> Finding:
    return Finding(name, Level.PROBLEM, sentence, fix)
