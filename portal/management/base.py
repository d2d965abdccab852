"""What every command shares: its options, its exit codes and how it prints."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, ProgrammingError

from decisions.text import reveal


class CommandFailure(CommandError):
    """Ends a command with a message, and an exit code that says which kind of failure it was."""

    code: str
    exit_code: int

    def __init__(self, message: str) -> None:
        super().__init__(reveal(message), returncode=self.exit_code)

    def print_json(self) -> None:
        print(json.dumps({"error": str(self), "code": self.code}, indent=2))

    def exit(self, *, as_json: bool) -> NoReturn:
        """Print the message and exit. Django would put the exception's class in front of the message."""
        if as_json:
            self.print_json()
        print(self, file=sys.stderr)
        sys.exit(self.returncode)


class NegativeResult(CommandFailure):
    """The command ran, and the answer is no."""

    code, exit_code = "negative_result", 1


class BadInput(CommandFailure):
    """The command could not run on what it was given."""

    code, exit_code = "bad_input", 2


def own_arguments(arguments: Sequence[str]) -> list[str]:
    """The arguments before any `--`. What follows `--` belongs to another program."""
    return list(takewhile(lambda word: word != "--", arguments))


def add_location_options(parser: ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", help="the data folder (default: PORTAL_DATA)")
    parser.add_argument(
        "--network", metavar="NAME|FILE", help="practice (default), mainnet, testnet or a network file"
    )


class PortalCommand(BaseCommand):
    """The base of every command.

    With --json, standard output is one document: the report or, where there is none, the error.
    """

    # Django's checks import every page, which would more than double a command's start-up.
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    wants_json = False
    _has_reported = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_location_options(parser)
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        if "--json" in own_arguments(argv):
            # This parser raises. The one that Django makes next prints the usage, and exits.
            try:
                self.create_parser(argv[0], argv[1]).parse_args(argv[2:])
            except CommandError as error:
                BadInput(str(error).removeprefix("Error: ")).print_json()
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        self.wants_json = options.get("json", False)
        try:
            return self._execute(*args, **options)
        except CommandFailure as failure:
            if not getattr(self, "_called_from_command_line", False) or options.get("traceback"):
                raise
            failure.exit(as_json=self.wants_json and not self._has_reported)

    def _execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except ImproperlyConfigured as error:
            raise BadInput(str(error)) from None
        except (OperationalError, ProgrammingError) as error:
            raise NegativeResult(
                f"The database cannot be used ({type(error).__name__}). Check --network, --data and"
                " DATABASE_URL, and that `migrate` or `up` has run."
            ) from error

    @staticmethod
    def add_json_option(parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def say(self, line: str = "") -> None:
        """Print a line that may hold outside text, with terminal controls made visible."""
        self.stdout.write(reveal(line))
        self.stdout.flush()

    def say_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, indent=2))
        self._has_reported = True

    def report(self, value: object, *lines: str) -> None:
        """The value with --json, and otherwise the lines."""
        if self.wants_json:
            self.say_json(value)
        else:
            self.say("\n".join(lines))


def read_file(name: str | Path, limit: int) -> bytes:
    """At most one byte past the limit, which is enough to refuse a file of any size."""
    try:
        with Path(name).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {name}: {error.strerror}.") from None


def read_text(name: str, limit: int) -> str:
    if len(raw := read_file(name, limit)) > limit:
        raise BadInput(f"{name} is larger than {limit:,} bytes.")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text.") from None
