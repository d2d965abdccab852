"""The one entry point behind `./run`, `manage.py` and `brainchain-portal`."""

import argparse
import io
import os
import sys
from difflib import get_close_matches
from pathlib import Path

from portal import checkout


def add_location_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", help="the data folder (default: PORTAL_DATA)")
    parser.add_argument(
        "--network", metavar="NAME|FILE", help="practice (default), mainnet, testnet or a network file"
    )


def _overview(program: str) -> str:
    """Our own commands. Django's work too, and `help --commands` lists them."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    ours = {
        name: load_command_class(app, name).help for name, app in get_commands().items() if app == "portal"
    }
    rows = [f"  {name:<11} {text.partition('. ')[0].rstrip('.')}" for name, text in sorted(ours.items())]
    if checkout.IS_CHECKOUT:
        rows.append(f"\nIn a checkout, also: {', '.join(checkout.COMMANDS)}.")
    return "\n".join([f"Usage: {program} COMMAND [--help]\n", *rows])


def _require_a_command(program: str, name: str) -> None:
    """Django would exit with 1, which here means a negative result."""
    import django
    from django.core.management import get_commands

    django.setup()
    if name not in (known := [*get_commands(), *checkout.COMMANDS, "help", "version", "--version"]):
        guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name.lower(), known, n=1))
        print(f"There is no command {name!r}.{guess} `{program} --help` lists them.", file=sys.stderr)
        sys.exit(2)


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
    program = "./run" if checkout.IS_CHECKOUT else Path(sys.argv[0]).name
    if rest in ([], ["help"], ["-h"], ["--help"]):
        print(_overview(program))
        return
    _require_a_command(program, rest[0])
    execute_from_command_line([sys.argv[0], *rest, *arguments[own:]])
