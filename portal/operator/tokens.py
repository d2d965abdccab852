"""API tokens. A token is random and long, so a plain hash of it is safe to keep."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from decisions.text import storable
from portal.accounts.models import User
from portal.operator.models import ApiToken

PREFIX = "bcp_"
MAX_NAME = 80
USE_NOTED_EVERY = timedelta(minutes=1)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def make_token(name: str, maker: User | None = None) -> tuple[ApiToken, str]:
    """The token and its secret, which cannot be had again. Raises `ValueError` for a bad name."""
    if not 0 < len(name := storable(name).strip()) <= MAX_NAME:
        raise ValueError(f"A token's name needs 1 to {MAX_NAME} characters.")
    secret = PREFIX + secrets.token_hex(24)
    return ApiToken.objects.create(name=name, digest=_digest(secret), ending=secret[-4:], maker=maker), secret


def revoke_token(number: int) -> bool:
    """False if there is no such token in force."""
    return bool(ApiToken.objects.filter(id=number, revoked_at=None).update(revoked_at=timezone.now()))


def token_for(secret: str) -> ApiToken | None:
    """The token in force that has this secret."""
    maker_is_staff = Q(maker=None) | Q(maker__is_staff=True, maker__is_active=True)
    token = ApiToken.objects.filter(maker_is_staff, digest=_digest(secret.strip()), revoked_at=None).first()
    if token and (token.last_used_at is None or timezone.now() - token.last_used_at > USE_NOTED_EVERY):
        token.last_used_at = timezone.now()
        token.save(update_fields=["last_used_at"])
    return token


def is_staff(user: object) -> bool:
    """Whether the user is staff. A wallet's sign-in never is, whatever its flags say."""
    return isinstance(user, User) and user.is_active and user.is_staff and not user.address
