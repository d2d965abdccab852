import secrets
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from portal.accounts.models import User
from portal.management.base import BadInput, PortalCommand
from portal.management.keys import typed_password
from portal.operator.models import ApiToken
from portal.runtime.database import ensure_database

MIN_PASSWORD = 12


class Command(PortalCommand):
    help = "Make a staff login for the operator's pages, or give an existing one a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", nargs="?", default="operator", help="default: operator")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--ask", action="store_true", help="type a password, instead of being given one")
        choice.add_argument("--remove", action="store_true", help="end this login, and the tokens it made")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        ensure_database()
        name = User.normalize_username(options["name"].strip())
        user = User.objects.filter(username=name).first() or User(username=name)
        if user.address or name.lower().startswith("0x"):
            raise BadInput("A wallet cannot be staff. Choose a name that is not an address.")
        if options["remove"]:
            self._remove(user)
            return
        password = typed_password("Password: ") if options["ask"] else secrets.token_urlsafe(15)
        if len(password) < MIN_PASSWORD:
            raise BadInput(f"A password needs at least {MIN_PASSWORD} characters.")
        user.is_staff = user.is_active = True
        user.set_password(password)
        try:
            user.full_clean()
        except ValidationError as error:
            raise BadInput(" ".join(error.messages)) from None
        user.save()
        # Whoever had the old password could have made a token.
        ended = ApiToken.objects.filter(maker=user, revoked_at=None).update(revoked_at=timezone.now())
        login = {"name": name} if options["ask"] else {"name": name, "password": password}
        self.report(
            {**login, "tokens_revoked": ended} if ended else login,
            f"Sign in at /operator/ on the portal whose data is in {settings.DATA_DIR}.",
            *(f"{label.capitalize()}: {value}" for label, value in login.items()),
            *([f"Revoked the tokens that this login made: {ended}."] if ended else []),
        )

    def _remove(self, user: User) -> None:
        if not user.is_staff:
            raise BadInput(f'There is no member of staff called "{user.username}".')
        user.delete()
        self.report({"removed": user.username}, f"Removed {user.username}.")
