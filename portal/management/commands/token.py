from argparse import ArgumentParser
from typing import Any

from portal.management.base import BadInput, PortalCommand
from portal.operator.models import ApiToken
from portal.operator.tokens import make_token, revoke_token
from portal.runtime.database import ensure_database


class Command(PortalCommand):
    help = "Make, list and revoke the tokens that let a program edit and run evaluators and datasets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new token, once")
        create.add_argument("name", metavar="NAME", help="what it is for")
        revoke = actions.add_parser("revoke", help="end a token at once")
        revoke.add_argument("id", metavar="ID", type=int)
        for action in (create, revoke, actions.add_parser("list", help="list the tokens in force")):
            self.add_json_option(action)

    def handle(self, *args: Any, **options: Any) -> None:
        ensure_database()
        self.report(*getattr(self, f"do_{options['action']}")(options))

    def do_create(self, options: dict[str, Any]) -> tuple[object, str]:
        try:
            token, secret = make_token(options["name"])
        except ValueError as error:
            raise BadInput(str(error)) from None
        return {"id": token.pk, "name": token.name, "token": secret}, secret

    def do_revoke(self, options: dict[str, Any]) -> tuple[object, str]:
        if not revoke_token(options["id"]):
            raise BadInput(f"There is no token {options['id']} in force. See `token list`.")
        return {"revoked": options["id"]}, f"Revoked token {options['id']}."

    def do_list(self, options: dict[str, Any]) -> tuple[object, str]:
        tokens = list(ApiToken.objects.filter(revoked_at=None).order_by("id").values("id", "name", "ending"))
        lines = [f"{token['id']}  ...{token['ending']}  {token['name']}" for token in tokens]
        return tokens, "\n".join(lines) or "There are no tokens. Make one with `token create NAME`."
