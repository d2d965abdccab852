"""Taking a worker's result, or passing it on to the brain of a network that we only watch."""

import re
from dataclasses import dataclass
from http import HTTPStatus

from django.conf import settings
from django.db import transaction

from decisions.documents import result
from governance.archive.results import result_uri, store_result, uploaded_hashes
from governance.chain.identifiers import NO, worker_address
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.rpc import Node, NodeError, node_for
from governance.chain.signing import is_signed_by
from governance.client.delivery import BrainRefused, TryAgain, post_result
from governance.models import ContractSet, Cursor, Job, Task
from governance.models.sets import NUMBER_BITS, row_id
from governance.models.tasks import Status

MAX_UPLOADS = 20
"""Different texts for one task. The one that is submitted on chain is taken whatever the count."""
MAX_SIGNATURE_BYTES = 8_192
_SIGNATURE = re.compile("0x(?:[0-9a-fA-F]{2})*")


class UploadRefused(Exception):
    """An upload was not taken. `status` is the HTTP status to answer with: from 500 up, a retry may help."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class AcceptedUpload:
    """A stored result's URI and hash, which the worker passes to the board's `submit`."""

    uri: str
    hash: str


def receive_result(number: int, text: str, signature: str) -> AcceptedUpload:
    """Take the work for task `number` of whichever board the signature names. Raises `UploadRefused`."""
    _check_form(number, text, signature)
    network = current_network()
    if not network.operated:
        return _forward(network, number, text, signature)
    try:
        return _keep(network, node_for(network), number, text, signature)
    except (NodeError, NetworkError):
        raise UploadRefused(HTTPStatus.SERVICE_UNAVAILABLE, "The chain cannot be read. Try again.") from None


def _check_form(number: int, text: str, signature: str) -> None:
    try:
        result.encode(text)
    except result.ResultTooLarge as error:
        raise UploadRefused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error)) from None
    except result.ResultError as error:
        raise UploadRefused(HTTPStatus.BAD_REQUEST, str(error)) from None
    check_task_number(number)
    check_signature_form(signature)


def check_task_number(number: int) -> None:
    if not 0 < number < 1 << NUMBER_BITS:
        raise UploadRefused(HTTPStatus.BAD_REQUEST, "That is not a task's id.")


def check_signature_form(signature: str) -> None:
    if len(signature) > 2 + 2 * MAX_SIGNATURE_BYTES or not _SIGNATURE.fullmatch(signature):
        message = f"The signature is 0x and at most {MAX_SIGNATURE_BYTES:,} bytes in hex."
        raise UploadRefused(HTTPStatus.BAD_REQUEST, message)


def _forward(network: Network, number: int, text: str, signature: str) -> AcceptedUpload:
    if network.brain in ("", settings.PORTAL_URL):
        raise UploadRefused(HTTPStatus.SERVICE_UNAVAILABLE, "This network names no brain that takes results.")
    try:
        return AcceptedUpload(*post_result(network.brain, number, text, signature))
    except BrainRefused as refusal:
        raise UploadRefused(refusal.status, refusal.reason) from None
    except TryAgain as error:
        raise UploadRefused(HTTPStatus.BAD_GATEWAY, f"The network's brain did not take it. {error}") from None


def _keep(network: Network, node: Node, number: int, text: str, signature: str) -> AcceptedUpload:
    tasks = _candidates(network, node, number)
    for task in tasks:
        if text_hash := _signed_hash(node, task, text, signature):
            _store(task, text, text_hash)
            return AcceptedUpload(result_uri(text_hash), text_hash)
    if not tasks:
        raise UploadRefused(HTTPStatus.CONFLICT, f"There is no task {number}.")
    if tasks[0].model or any(task.status == Status.HIRED for task in tasks):
        raise UploadRefused(
            HTTPStatus.FORBIDDEN, f"The signature is not that of task {number}'s hired worker."
        )
    raise UploadRefused(HTTPStatus.CONFLICT, f"Nobody is hired for task {number}.")


def _candidates(network: Network, node: Node, number: int) -> list[Task]:
    """The task of that number in each set, newest first, as the node has it: the mirror may be behind."""
    if node.block().number < Cursor.load().block:
        raise NodeError("The node is behind the mirror.")
    tasks: list[Task] = []
    states = node.try_all([contracts.board.call("get", number) for contracts in network.sets])
    for contracts, state in zip(network.sets, states, strict=True):
        set_number = network.number_of(contracts)
        if not contracts.features.known_getters:
            # An old board's tuple is not known, so its events are all there is to go by.
            tasks += filter(None, [Task.find(set_number, number)])
        elif isinstance(state, dict) and state["status"]:
            task = Task(id=row_id(set_number, number), status=state["status"], brief_hash=state["briefHash"])
            task.model = "" if state["model"] == NO else state["model"]
            task.result_hash = state["resultHash"]
            tasks.append(task)
    return tasks


def _signed_hash(node: Node, task: Task, text: str, signature: str) -> str | None:
    """Which of the text's hashes the task's worker signed for this board, if any."""
    if not task.model:
        return None
    contracts = task.contracts
    account = worker_address(task.model) or node.read(contracts.registry.call("get", task.model))["account"]
    for text_hash in result.accepted_hashes(text):
        message = result.upload_message(contracts.chain_id, contracts.board.address, task.number, text_hash)
        if is_signed_by(node, account, message, signature):
            return text_hash
    return None


def _store(task: Task, text: str, text_hash: str) -> None:
    with transaction.atomic():
        # The lock makes the count hold against uploads that arrive together.
        if not ContractSet.objects.select_for_update(no_key=True).filter(number=task.set_number).first():
            raise UploadRefused(HTTPStatus.SERVICE_UNAVAILABLE, "The portal is starting. Try again.")
        hashes = uploaded_hashes(task)
        if text_hash in hashes:
            return
        if text_hash != task.result_hash and task.status != Status.HIRED:
            status = Status(task.status).label.lower()
            raise UploadRefused(
                HTTPStatus.CONFLICT, f"Task {task.number} is {status}, and takes no more work."
            )
        if text_hash != task.result_hash and len(hashes) >= MAX_UPLOADS:
            message = f"Task {task.number} has had {MAX_UPLOADS} different uploads. Submit one of those."
            raise UploadRefused(HTTPStatus.CONFLICT, message)
        store_result(task, text, text_hash)
    if task.status != Status.HIRED:
        # The worker submitted first, so the brain may be waiting for this text.
        Job.objects.filter(about=task.about).wake()
