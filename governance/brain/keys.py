"""The keys that this process signs with. Only Celery's workers ever open them."""

import threading
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from governance.chain.network import Network
from governance.chain.signing import KeystoreError, Signer

_opening = threading.Lock()


@cache
def _open(keystore: str, password: str) -> Signer:
    return Signer.from_keystore(keystore, password)


@cache
def _practice_signers() -> list[Signer]:
    return [Signer(key) for key in import_string(settings.PRACTICE_KEYS)]


def signers(network: Network) -> list[Signer]:
    """The brain's key, and then the house models'. Raises `KeystoreError`."""
    # Opening a keystore takes a quarter of a gigabyte, so threads take turns.
    with _opening:
        if network.practice:
            return _practice_signers()
        if not settings.BRAIN_KEYSTORE:
            raise KeystoreError("BRAIN_KEYSTORE is not set.")
        house = [_open(file, settings.HOUSE_KEYSTORES_PASSWORD) for file in settings.HOUSE_KEYSTORES]
        return [_open(settings.BRAIN_KEYSTORE, settings.BRAIN_KEYSTORE_PASSWORD), *house]


def brain_address(network: Network) -> str:
    return signers(network)[0].address


def signer_of(network: Network, address: str) -> Signer | None:
    return next((signer for signer in signers(network) if signer.address == address), None)
