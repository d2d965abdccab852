"""The keys that this process signs with. Only Celery's workers ever open them."""

import logging
import threading
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from governance.brain.context import StepContext
from governance.chain.network import Network
from governance.chain.signing import KeystoreError, Signer
from governance.models import BrainKey
from governance.scheduling.jobs import SEAT, Retry

logger = logging.getLogger(__name__)

_opening = threading.Lock()


@cache
def _open(keystore: str, password: str) -> Signer:
    return Signer.from_keystore(keystore, password)


@cache
def _practice_signer(key: str) -> Signer:
    return Signer(key)


def signers(network: Network) -> list[Signer]:
    """The brain's key, and then the house models'. Raises `KeystoreError`."""
    # Opening a keystore takes a quarter of a gigabyte, so threads take turns.
    with _opening:
        if network.practice:
            return [_practice_signer(key) for key in import_string(settings.PRACTICE_KEYS)]
        if not settings.BRAIN_KEYSTORE:
            raise KeystoreError("BRAIN_KEYSTORE is not set.")
        house = [_open(file, settings.HOUSE_KEYSTORES_PASSWORD) for file in settings.HOUSE_KEYSTORES]
        return [_open(settings.BRAIN_KEYSTORE, settings.BRAIN_KEYSTORE_PASSWORD), *house]


def brain_address(network: Network) -> str:
    return signers(network)[0].address


@cache
def remember(address: str) -> None:
    """Store that we hold this key, for `follow`, which opens none and must know a theft from a handover."""
    BrainKey.objects.get_or_create(address=address)


def signer_of(network: Network, address: str) -> Signer | None:
    return next((signer for signer in signers(network) if signer.address == address), None)


def unable_to_decide(context: StepContext, set_number: int) -> Retry | None:
    """The wait, if our key does not open or is not the brain of this contract set. Its cause is a problem."""
    try:
        ours, seated = brain_address(context.network), context.settings(set_number).get("brain")
    except KeystoreError as error:
        logger.error("The brain's key does not open. %s", error)
        return Retry("keystore", "The brain's key is not available.")
    if seated and ours != seated:
        return Retry(SEAT, "This portal's key is not the brain, so it cannot decide.")
    return None
