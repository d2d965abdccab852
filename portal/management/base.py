"""What every command shares: its options, its exit codes and how it prints."""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from decisions.text import reveal
from portal.cli import add_location_options


class NegativeResult(CommandError):
    """The command ran, and the answer is no. Exits with 1."""

    def __init__(self, message: str) -> None:
        super().__init__(reveal(message), returncode=1)


class BadInput(CommandError):
    """The command could not run on what it was given. Exits with 2."""

    def __init__(self, message: str) -> None:
        super().__init__(reveal(message), returncode=2)


class PortalCommand(BaseCommand):
    # Django's checks import every page, which would more than double a command's start-up.
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_location_options(parser)
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (NegativeResult, BadInput) as error:
            if not getattr(self, "_called_from_command_line", False) or options.get("traceback"):
                raise
            # Django would put the exception's class in front of the message.
            self.stderr.write(str(error))
            sys.exit(error.returncode)

    @staticmethod
    def add_json_option(parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def say(self, line: str = "") -> None:
        """Print a line that may hold outside text, with terminal controls made visible."""
        self.stdout.write(reveal(line))
        self.stdout.flush()

    def say_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, indent=2))


def read_file(name: str | Path, limit: int) -> bytes:
    """At most one byte past the limit, which is enough to refuse a file of any size."""
    try:
        with Path(name).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {name}: {error.strerror}.") from None
