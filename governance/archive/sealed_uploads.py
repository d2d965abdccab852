"""Taking a poster's signed upload of sealed tests or an answer key. No refusal quotes the text."""

from datetime import timedelta
from http import HTTPStatus

from django.utils import timezone

from decisions.documents.brief import Brief
from decisions.documents.seals import SealError, sha256, upload_message
from decisions.keccak import keccak_hex
from governance.archive.briefs import stored_brief
from governance.archive.sealed import sealed_texts, store_sealed
from governance.archive.uploads import UploadRefused, check_signature_form, check_task_number
from governance.chain.contents import Unreadable
from governance.chain.network import Contracts, NetworkError, current_network
from governance.chain.rpc import NodeError, current_node
from governance.chain.signing import is_signed_by
from governance.models import SealedUpload, Task
from governance.models.tasks import Status

MOST_AHEAD_A_DAY = 100
"""Texts that one poster may upload in a day for tasks that it does not go on to post."""
WATCHED = "This portal only watches the network, so it cannot hold sealed tests or keys for its brain."


def receive_sealed(number: int, text: str, signature: str) -> str:
    """Take the text for task `number` of whichever board the signature names, and return its SHA-256.

    Raises `UploadRefused`.
    """
    check_task_number(number)
    network = current_network()
    _check_form(signature)
    tasks = list(filter(None, (Task.find(network.number_of(each), number) for each in network.sets)))
    for task in tasks:
        if _is_signed(task.contracts, task.poster, task.brief_hash, text, signature):
            _keep_for(task, text)
            return sha256(text)
    if not tasks or tasks[0].contracts != network.active:
        # The mirror may be behind, and the poster's program should try again.
        raise UploadRefused(HTTPStatus.SERVICE_UNAVAILABLE, f"No task {number} by this signer is known yet.")
    raise UploadRefused(HTTPStatus.FORBIDDEN, f"The signature is not that of task {number}'s poster.")


def receive_before_posting(
    contracts: Contracts, poster: str, brief: Brief, text: str, signature: str
) -> None:
    """Take the text of a task that is about to be posted, so that it cannot be lost on the way."""
    _check_form(signature)
    brief_hash = keccak_hex(brief.encode())
    if not _is_signed(contracts, poster, brief_hash, text, signature):
        raise UploadRefused(
            HTTPStatus.FORBIDDEN, "The signature is not the poster's, for this brief and text."
        )
    today = SealedUpload.objects.filter(poster=poster, stored_at__gt=timezone.now() - timedelta(days=1))
    unposted = today.exclude(brief_hash__in=Task.objects.filter(poster=poster).values("brief_hash"))
    if unposted.exclude(brief_hash=brief_hash).count() >= MOST_AHEAD_A_DAY:
        message = f"You have uploaded {MOST_AHEAD_A_DAY} texts in a day for tasks that were never posted."
        raise UploadRefused(HTTPStatus.TOO_MANY_REQUESTS, message)
    _store(poster, brief_hash, brief, text)


def _check_form(signature: str) -> None:
    if not current_network().operated:
        raise UploadRefused(HTTPStatus.CONFLICT, WATCHED)
    check_signature_form(signature)


def _is_signed(contracts: Contracts, poster: str, brief_hash: str, text: str, signature: str) -> bool:
    message = upload_message(contracts.chain_id, contracts.board.address, brief_hash, text)
    try:
        return is_signed_by(current_node(), poster, message, signature)
    except (NodeError, NetworkError):
        raise UploadRefused(HTTPStatus.SERVICE_UNAVAILABLE, "The chain cannot be read. Try again.") from None


def _keep_for(task: Task, text: str) -> None:
    try:
        brief = stored_brief(task)
    except Unreadable as error:
        raise UploadRefused(HTTPStatus.CONFLICT, str(error)) from None
    if brief is None:
        raise UploadRefused(HTTPStatus.SERVICE_UNAVAILABLE, "The brief has not been fetched yet. Try again.")
    if task.status != Status.OPEN and not sealed_texts(task, brief):
        status = Status(task.status).label.lower()
        raise UploadRefused(HTTPStatus.CONFLICT, f"Task {task.number} is {status}, so it is too late.")
    _store(task.poster, task.brief_hash, brief, text)


def _store(poster: str, brief_hash: str, brief: Brief, text: str) -> None:
    try:
        store_sealed(poster, brief_hash, brief, text)
    except SealError as error:
        raise UploadRefused(HTTPStatus.BAD_REQUEST, str(error)) from None
