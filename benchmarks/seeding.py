"""Real transactions in bulk, many to a block."""

import json
import time
from collections.abc import Iterable, Sequence

from decisions.batches import chunks
from decisions.keccak import keccak_hex
from governance.chain.abi import BOARD, INTERFACES
from governance.chain.calls import Call
from governance.chain.identifiers import model_id
from tests.support.market import BRIEF, DAY, HIRE, USDG, Market, data_uri
from tests.support.product import Product, wait_for

GAS = 700_000
A_BLOCK = 300


def send_all(market: Market, calls: Iterable[tuple[Call, str]], *, a_block: int = A_BLOCK) -> float:
    """Mine each `(call, sender)` in order, and return the moment of the last block.

    Every sender must be unlocked or impersonated.
    """
    node, nonces, mined_at = market.node, {}, time.monotonic()
    for block in chunks(calls, a_block):
        new = sorted({sender for _, sender in block} - nonces.keys())
        counts = node.request_all([("eth_getTransactionCount", (sender, "latest")) for sender in new])
        nonces |= {sender: int(count, 16) for sender, count in zip(new, counts, strict=True)}
        messages = []
        for call, sender in block:
            fields = {"from": sender, "to": call.to, "data": "0x" + call.data.hex(), "gas": hex(GAS)}
            messages.append(("eth_sendTransaction", [fields | {"nonce": hex(nonces[sender])}]))
            nonces[sender] += 1
        node.request("evm_setAutomine", False)
        hashes = node.request_all(messages)
        node.request("evm_mine")
        mined_at = time.monotonic()
        # A running brain may have transactions in this block too, and must not wait for the next.
        node.request("evm_setAutomine", True)
        number = node.request("eth_getTransactionReceipt", hashes[-1])["blockNumber"]
        receipts = node.request("eth_getBlockReceipts", number)
        succeeded = {each["transactionHash"] for each in receipts if each["status"] == "0x1"}
        assert succeeded.issuperset(hashes), "a seeded transaction reverted or was not mined"
    return mined_at


def post_tasks(market: Market, count: int, duration: int = 2 * DAY, **options: int) -> range:
    """Open tasks, each with its own brief. Returns their ids."""
    first, deadline = market.read(market.board.call("count")) + 1, market.now() + duration
    numbers = range(first, first + count)
    market.send(market.usdg.call("approve", market.board.address, count * USDG), market.deployer)
    briefs = (json.dumps(BRIEF | {"title": f"Name prime number {number}"}) for number in numbers)
    posts = (
        market.board.call("post", USDG, deadline, keccak_hex(each.encode()), data_uri(each))
        for each in briefs
    )
    send_all(market, ((post, market.deployer) for post in posts), **options)
    return numbers


def decide_tasks(market: Market, tasks: Sequence[int], kind: int, answer: str, **options: int) -> None:
    """Record and apply one hire or grade on each task, as the brain."""
    first, calls = market.read(market.log.call("count")) + 1, []
    for decision, task in enumerate(tasks, first):
        digest = keccak_hex(f"decision {decision}".encode())
        uri = f"http://brain.invalid/records/{digest}.json"
        calls.append(
            market.log.call(
                "record", kind, market.contracts.task_subject(task), digest, answer, 9_000, digest, uri
            )
        )
        calls.append(market.board.call("hire" if kind == HIRE else "grade", task, decision))
    send_all(market, ((call, market.brain) for call in calls), **options)


def hired_tasks(market: Market, count: int, **options: int) -> range:
    tasks = post_tasks(market, count, **options)
    decide_tasks(market, tasks, HIRE, model_id("claude"), **options)
    return tasks


def submit_tasks(market: Market, tasks: Sequence[int], **options: int) -> float:
    account = market.read(market.registry.call("get", model_id("claude")))["account"]
    texts = ((task, f"The answer to task {task} is 13.") for task in tasks)
    calls = (
        market.board.call("submit", task, keccak_hex(text.encode()), data_uri(text, "text/plain"))
        for task, text in texts
    )
    return send_all(market, ((call, account) for call in calls), **options)


def start_on_seeded_hires(product: Product, decisions: int) -> None:
    """Start it, and wait until it has dealt with that many seeded decisions, and with every task.

    They name records that were never written, so the portal's attempts to fetch those are put off.
    """
    code = (
        "from governance.models import Cursor, Download, Job;"
        "print(Download.objects.update(due_at=2**40), Job.objects.due(Cursor.load().now).count())"
    )

    def is_settled() -> bool:
        put_off, due = map(int, product.run("shell", "-v0", "-c", code, check=True).stdout.split())
        # Tasks that wait for a worker are tried again now and then, so a few are always due.
        return put_off >= decisions and due < 20

    product.start()
    wait_for(is_settled, seconds=200, every=1)


def wait_for_audit(product: Product) -> None:
    wait_for(lambda: product.get("/api/v1/status/").json()["audit"]["finishedAt"], every=0.5)


class Grades:
    """Watches the chain, from now on, for grades that are applied."""

    def __init__(self, market: Market) -> None:
        self._market, self._read_to, self._seen = market, market.head(), {}

    def seen(self) -> dict[int, float]:
        """By task, the moment at which its grade was first seen."""
        market, topic = self._market, INTERFACES[BOARD].event("WorkGraded").topic
        if (head := market.head()) > self._read_to:
            logs = market.node.logs([market.board.address], self._read_to + 1, head, [topic])
            self._seen |= dict.fromkeys((int(log.topics[1], 16) for log in logs), time.monotonic())
            self._read_to = head
        return self._seen
