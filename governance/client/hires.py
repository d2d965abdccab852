"""Finding a worker's hires, and their briefs, in the chain's own logs."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from decisions.documents.brief import Brief
from governance.chain import abi, contents
from governance.chain.identifiers import word, worker_id
from governance.chain.logs import Log, decode_event
from governance.chain.network import Contracts
from governance.chain.rpc import Node, Refused
from governance.client.delivery import Unavailable, Undeliverable
from governance.client.state import Hire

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
        raise Unavailable("The node does not have the log that posted the task.")
    uri = decode_event(abi.BOARD, posted.topics, posted.data)[1]["briefURI"].decode(errors="replace")
    try:
        return contents.parse_brief(contents.brief_bytes(uri, brief_hash, trusted_origins))
    except contents.Unreadable as error:
        raise (Undeliverable if error.final else Unavailable)(str(error)) from None
