"""Whether this is a checkout or an installed package, and the commands that only a checkout has."""

import os
import subprocess
import sys
import tomllib
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IS_CHECKOUT = (ROOT / "manage.py").exists() and (ROOT / "pyproject.toml").exists()


def version() -> str:
    if IS_CHECKOUT:
        return str(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"])
    return metadata.version("brainchain-portal")


def _tool(name: str, *arguments: str) -> int:
    # The tests and benchmarks start hundreds of processes, which must not each compile Django and web3 anew.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.call([Path(sys.executable).parent / name, *arguments], cwd=ROOT, env=environment)


def _test(arguments: list[str]) -> int:
    some_tests_are_named = any((ROOT / argument.partition("::")[0]).exists() for argument in arguments)
    spread = [] if some_tests_are_named else ["-n", str(min(os.cpu_count() or 1, 4)), "--dist", "loadfile"]
    return _tool("python", "-m", "pytest", *spread, *arguments)


def _lint(arguments: list[str]) -> int:
    checks = [
        ("ruff", "check", *arguments),
        ("ruff", "format", "--check"),
        ("mypy",),
        ("lint-imports",),
        ("python", "-m", "django", "makemigrations", "--check", "--dry-run", "--settings", "tests.settings"),
    ]
    exit_codes = [_tool(*check) for check in checks]
    return int(any(exit_codes))


def _bench(arguments: list[str]) -> int:
    return _tool("python", "-m", "benchmarks", *arguments)


def _lock(arguments: list[str]) -> int:
    """Regenerate both requirements files from pyproject.toml, with the same versions in each."""
    resolve = ("pip", "compile", "pyproject.toml", "--quiet", "--universal", "--python-version", "3.11")
    resolve_plainly = (*resolve, "--no-header", "--no-annotate", *arguments)
    return _tool("uv", *resolve_plainly, "--group", "dev", "-o", "requirements-dev.txt") or _tool(
        "uv", *resolve_plainly, "-c", "requirements-dev.txt", "-o", "requirements.txt"
    )


COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "test": _test,
    "lint": _lint,
    "bench": _bench,
    "lock": _lock,
}


def run(command: str, arguments: list[str]) -> int:
    if not IS_CHECKOUT:
        print(f"`{command}` works only in a checkout of the source.", file=sys.stderr)
        return 2
    return COMMANDS[command](arguments)
