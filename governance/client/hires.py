"""A worker's hires: finding them on chain, and taking each from its brief to its submission."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from decisions.documents.brief import Brief
from governance.chain import abi, contents
from governance.chain.identifiers import word, worker_id
from governance.chain.logs import Log, decode_event
from governance.chain.network import Contracts
from governance.chain.rpc import Node, Refused
from governance.chain.signing import Signer
from governance.client.delivery import TryAgain, Undeliverable, submit, upload
from governance.client.notices import Reporter, too_long_for_jev
from governance.client.producing import Assignment, Producer
from governance.client.state import Hire, StateFolder

_HIRED = abi.INTERFACES[abi.BOARD].event("WorkerHired").topic
_POSTED = abi.INTERFACES[abi.BOARD].event("Posted").topic


def _newest_first(
    node: Node, addresses: Sequence[str], first: int, last: int, topics: Sequence[Any]
) -> Iterator[Log]:
    """Nodes cap a range at sizes they do not announce, so it halves on a refusal and grows again."""
    span = last - first + 1
    while last >= first:
        start = max(first, last - span + 1)
        try:
            logs = node.logs(addresses, start, last, topics)
        except Refused:
            if start == last:
                raise
            span = (last - start + 1) // 2
            continue
        yield from reversed(logs)
        last, span = start - 1, span + span // 8 + 1


def find_hires(node: Node, sets: Sequence[Contracts], worker: str, first: int, last: int) -> list[Hire]:
    boards = [contracts.board.address for contracts in sets]
    first = max(first, min((contracts.from_block for contracts in sets), default=last + 1))
    return [
        Hire(log.address.lower(), int(log.topics[1], 16), int(log.block_number, 16))
        for log in _newest_first(node, boards, first, last, [_HIRED, None, worker_id(worker)])
    ]


def tasks_held(node: Node, sets: Sequence[Contracts], worker: str) -> int:
    """The contracts' own count, against which a node that drops logs is noticed."""
    stakings = {contracts.staking for contracts in sets if contracts.has(abi.STAKING)}
    return sum(node.read_all([staking.call("held", worker) for staking in stakings]))


def read_brief(
    node: Node, contracts: Contracts, hire: Hire, brief_hash: str, trusted_origins: Collection[str]
) -> Brief:
    topics = [_POSTED, word(hire.task_id)]
    posted = next(_newest_first(node, [hire.board], contracts.from_block, hire.block, topics), None)
    if posted is None:
        raise TryAgain("The node does not have the log that posted the task.")
    uri = decode_event(abi.BOARD, posted.topics, posted.data)[1]["briefURI"].decode(errors="replace")
    try:
        return contents.parse_brief(contents.brief_bytes(uri, brief_hash, trusted_origins))
    except contents.Unreadable as error:
        raise (Undeliverable if error.final else TryAgain)(str(error)) from None


DELIVERY_SECONDS = 120
"""Kept back from the deadline for uploading and submitting."""


@dataclass(frozen=True)
class Courier:
    node: Node
    signer: Signer
    portal: str
    brain: str
    produce: Producer
    folder: StateFolder
    reporter: Reporter
    _sending: threading.Lock = field(default_factory=threading.Lock)

    def deliver(self, name: str, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> None:
        """Safe to repeat from any point: the text is stored before it is sent, and is never made again."""
        if hire.text is None and self._awaits_delivery(contracts, hire, task):
            brief = read_brief(self.node, contracts, hire, task["briefHash"], [self.portal])
            left = task["deadline"] - self.node.now()
            ready_by = time.time() + left - min(DELIVERY_SECONDS, left / 4)
            text = self.produce(Assignment(hire.board, hire.task_id, brief, lambda: ready_by - time.time()))
            with self.folder.changing():
                hire.text = text
                if warning := too_long_for_jev(name, brief, text):
                    self.reporter.tell(warning)
        if hire.text is not None and self._awaits_delivery(contracts, hire, task):
            uri = upload(self.brain, self.signer, contracts, hire.task_id, hire.text)
            with self._sending:
                submit(self.node, self.signer, contracts, hire.task_id, hire.text, uri)
            self.reporter.say(f"{name}: delivered {len(hire.text.encode()):,} bytes.")

    def _awaits_delivery(self, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> bool:
        """Whether the chain still shows the task as it was at its hire."""
        if self.node.read(contracts.board.call("get", hire.task_id)) != task:
            return False
        if self.node.now() >= task["deadline"]:
            raise Undeliverable("Its deadline has passed.")
        return True
