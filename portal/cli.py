"""The one entry point behind `./run`, `manage.py` and `brainchain-portal`."""

import argparse
import io
import os
import sys
from pathlib import Path

from portal import checkout


def add_location_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", help="the data folder (default: PORTAL_DATA)")
    parser.add_argument(
        "--network", metavar="NAME|FILE", help="practice (default), mainnet, testnet or a network file"
    )


def main() -> None:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in checkout.COMMANDS:
        sys.exit(checkout.run(arguments[0], arguments[1:]))

    # Settings depend on these two options, so they are read before Django starts, for every command.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    add_location_options(parser)
    own = arguments.index("--") if "--" in arguments else len(arguments)
    location, rest = parser.parse_known_args(arguments[:own])
    if location.data:
        os.environ["PORTAL_DATA"] = str(Path(location.data).resolve())
    if location.network:
        file = Path(location.network)
        os.environ["PORTAL_NETWORK"] = str(file.resolve()) if file.is_file() else location.network
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        settings.INSTALLED_APPS  # noqa: B018 - reads the settings
    except ImproperlyConfigured as error:
        parser.exit(2, f"{error}\n")
    execute_from_command_line([sys.argv[0], *rest, *arguments[own:]])
