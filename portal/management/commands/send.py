from argparse import ArgumentParser
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from governance.client.checking import in_tokens
from governance.client.portal import ListedAction, Portal, base_url
from governance.constitution.catalogue import Unit
from portal.management.base import BadInput, read_text
from portal.management.clients import ClientCommand

LARGEST_FIELD = 1_000_000


class Command(ClientCommand):
    help = (
        "Sign and send any of a portal's actions. With no action, list them; with no keystore, explain one."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", nargs="?", metavar="ACTION", help="such as faucet, join or dispute")
        parser.add_argument("fields", nargs="*", metavar="FIELD=VALUE", help="FIELD=@FILE reads a file")
        self.add_signing_options(parser, needs_key=False)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Otherwise argparse takes no fields after an option.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        actions, name = Portal(base_url(options["portal"])).actions(), options["action"]
        if not name:
            rows = (f"{action.name:<18} {action.title}" for action in actions.values())
            self.report({"actions": {each.name: each.title for each in actions.values()}}, *rows)
            return
        if name not in actions:
            guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, actions, n=1))
            raise BadInput(f"The portal has no action {name!r}.{guess} It has: {', '.join(actions)}.")
        if not options["keystore"]:
            self.show(*_help(actions[name]))
            raise BadInput("Give --keystore to send it.")
        fields = _fields(actions[name], options["fields"])
        client = self.connect(options)
        plan = client.plan(name, fields)
        self.show(plan.description, *(f"Warning: {warning}" for warning in plan.warnings))
        if plan.message:
            self.show("To sign first, which is free:", plan.message)
            self.show(*(f"It then takes {in_tokens(*cost)}." for cost in plan.costs.items()))
        self.show(*(f"{number}. {step.words}" for number, step in enumerate(plan.steps, 1)))
        self.confirm(options)
        sent = client.carry_out(plan)
        self.report(
            {"action": name, "transactions": sent.transactions, "mirrored": sent.mirrored, **sent.created},
            *(f"Mined: {each}" for each in sent.transactions),
            *(f"This is {kind} {number}." for kind, number in sent.created.items()),
            "Done." if sent.mirrored else "It is on chain, and the portal does not show it yet.",
        )


def _help(action: ListedAction) -> Iterator[str]:
    yield f"{action.name}: {action.title}. {action.help}".strip()
    for field in action.inputs:
        yield f"  {field.name + '=':<18} {'' if field.required else '(optional) '}{field.help}"


def _fields(action: ListedAction, words: list[str]) -> dict[str, Any]:
    types = {field.name: field.type for field in action.inputs}
    fields: dict[str, Any] = {}
    for word in words:
        name, has_value, value = word.partition("=")
        if not has_value or name not in types or name in fields:
            cause = f"{name!r} is not a field, or is given twice" if has_value else f"{word!r} has no ="
            raise BadInput("\n".join([f"{cause}.", *_help(action)]))
        fields[name] = _value(name, types[name], value)
    if missing := [field.name for field in action.inputs if field.required and field.name not in fields]:
        raise BadInput("\n".join([f"Give {', '.join(missing)}.", *_help(action)]))
    return fields


def _value(name: str, kind: str, typed: str) -> str | int | bool:
    if kind == "integer":
        if not (typed.strip().isdecimal() and len(typed) < 80):
            raise BadInput(f"{name} must be a whole number.")
        return int(typed)
    if kind == "boolean":
        return bool(Unit.YES_NO.parse(typed))
    if not typed.startswith("@") or typed.startswith("@@"):
        return typed.removeprefix("@")
    return read_text(typed[1:], LARGEST_FIELD)
