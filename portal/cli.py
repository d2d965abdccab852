"""The one entry point behind `./run`, `manage.py` and `brainchain-portal`."""

import argparse
import io
import os
import signal
import sys
from difflib import get_close_matches
from pathlib import Path

from portal import checkout


def _overview(program: str) -> str:
    """Our own commands. Django's work too, and `help --commands` lists them."""
    from django.core.management import get_commands, load_command_class

    ours = {
        name: load_command_class(app, name).help for name, app in get_commands().items() if app == "portal"
    }
    rows = [f"  {name:<11} {text.partition('. ')[0].rstrip('.')}" for name, text in sorted(ours.items())]
    if checkout.IS_CHECKOUT:
        rows.append(f"\nIn a checkout, also: {', '.join(checkout.COMMANDS)}.")
    return "\n".join([f"Usage: {program} COMMAND [--help]\n", *rows])


def _why_unknown(program: str, name: str) -> str:
    from django.core.management import get_commands

    known = [*get_commands(), "help", *(checkout.COMMANDS if checkout.IS_CHECKOUT else ())]
    if name in known:
        return ""
    guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name.lower(), known, n=1))
    return f"There is no command {name!r}.{guess} `{program} --help` lists them."


def _run_with_django(arguments: list[str]) -> None:
    import django
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from portal.management.base import BadInput, add_location_options, own_arguments

    own = own_arguments(arguments)
    # Settings depend on these two options, so they are read before Django starts, for every command.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_location_options(parser)
    try:
        location, rest = parser.parse_known_args(own)
        _export(location.data, location.network)
        django.setup()
    except (argparse.ArgumentError, ImproperlyConfigured) as error:
        BadInput(str(error)).exit(as_json="--json" in own)
    program = "./run" if checkout.IS_CHECKOUT else Path(sys.argv[0]).name
    if rest in ([], ["help"], ["-h"], ["--help"]):
        print(_overview(program))
    elif reason := _why_unknown(program, rest[0]):
        # Django would exit with 1, which here means a negative result.
        BadInput(reason).exit(as_json="--json" in own)
    else:
        if rest[0] == "migrate":
            settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        execute_from_command_line([sys.argv[0], *rest, *arguments[len(own) :]])


def _export(data: str | None, network: str | None) -> None:
    if data:
        os.environ["PORTAL_DATA"] = str(Path(data).resolve())
    if network:
        os.environ["PORTAL_NETWORK"] = str(Path(network).resolve()) if Path(network).is_file() else network
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")


def main() -> None:
    arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments in (["--version"], ["version"]):
            print(checkout.version())
        elif arguments and arguments[0] in checkout.COMMANDS:
            sys.exit(checkout.run(arguments[0], arguments[1:]))
        else:
            _run_with_django(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would try to flush to it once more on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
