"""Sign-In with Ethereum (EIP-4361).

The portal writes the message and never reads one back: it checks the signature against the text that it would
write for that nonce. So a signature made for another site, chain or account cannot pass.
"""

import re
import secrets
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.utils import timezone

from governance.chain.network import current_network
from governance.chain.rpc import current_node
from governance.chain.signing import is_signed_by
from governance.chain.units import checksum
from portal.accounts.models import Challenge, User

# Long enough for a Safe to gather its owners' signatures.
LIFETIME = timedelta(hours=1)
STATEMENT = "Sign in to the BrainChain portal. This sends no transaction and costs nothing."
SIGNATURE = re.compile("0x(?:[0-9a-fA-F]{2}){0,8192}")


class SignInRefused(Exception):
    pass


def _written(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _message(challenge: Challenge, origin: str) -> str:
    lines = (
        f"{urlsplit(origin).netloc} wants you to sign in with your Ethereum account:",
        checksum(challenge.address),
        f"\n{STATEMENT}\n",
        f"URI: {origin}/",
        "Version: 1",
        f"Chain ID: {current_network().chain_id}",
        f"Nonce: {challenge.nonce}",
        f"Issued At: {_written(challenge.issued_at)}",
        f"Expiration Time: {_written(challenge.issued_at + LIFETIME)}",
    )
    return "\n".join(lines)


def challenge_for(address: str, origin: str) -> tuple[str, str]:
    """A fresh nonce, and the message to sign."""
    now = timezone.now()
    Challenge.objects.filter(issued_at__lt=now - LIFETIME).delete()
    challenge = Challenge.objects.create(nonce=secrets.token_hex(16), address=address, issued_at=now)
    return challenge.nonce, _message(challenge, origin)


def user_who_signed(nonce: str, signature: str, origin: str) -> User:
    """Uses the nonce up. Raises `SignInRefused`, or `NodeError` if a contract wallet cannot be asked."""
    unused = Challenge.objects.filter(nonce=nonce, issued_at__gte=timezone.now() - LIFETIME)
    challenge = unused.first() if nonce.isalnum() else None
    # Of two requests with one nonce, only one deletes the row.
    if challenge is None or not unused.delete()[0]:
        raise SignInRefused("That sign-in has expired or was already used. Try again.")
    address, message = challenge.address, _message(challenge, origin)
    if not SIGNATURE.fullmatch(signature) or not is_signed_by(current_node(), address, message, signature):
        raise SignInRefused(f"The signature is not that of {checksum(address)}.")
    user, _ = User.objects.get_or_create(address=address, defaults={"username": address, "password": "!"})
    if not user.is_active:
        raise SignInRefused("The operator has turned off sign-in for this account.")
    return user


def viewer_of(request: HttpRequest) -> str | None:
    """The address that has signed in, which is what `may_see` goes by. Staff have none."""
    return getattr(request.user, "address", None)
