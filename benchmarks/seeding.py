"""Real transactions in bulk, many to a block."""

import json
from collections.abc import Iterable, Sequence

from decisions.batches import chunks
from decisions.keccak import keccak_hex
from governance.chain.calls import Call
from governance.chain.identifiers import model_id
from tests.support.market import BRIEF, DAY, HIRE, USDG, Market, data_uri

GAS = 700_000
A_BLOCK = 300


def send_all(market: Market, calls: Iterable[tuple[Call, str]], *, a_block: int = A_BLOCK) -> None:
    """Mine each `(call, sender)` in order. Every sender must be unlocked or impersonated."""
    node, nonces = market.node, {}
    node.request("evm_setAutomine", False)
    for block in chunks(calls, a_block):
        new = sorted({sender for _, sender in block} - nonces.keys())
        counts = node.request_all([("eth_getTransactionCount", (sender, "latest")) for sender in new])
        nonces |= {sender: int(count, 16) for sender, count in zip(new, counts, strict=True)}
        messages = []
        for call, sender in block:
            fields = {"from": sender, "to": call.to, "data": "0x" + call.data.hex(), "gas": hex(GAS)}
            messages.append(("eth_sendTransaction", [fields | {"nonce": hex(nonces[sender])}]))
            nonces[sender] += 1
        node.request_all(messages)
        node.request("evm_mine")
        statuses = [receipt["status"] for receipt in node.request("eth_getBlockReceipts", "latest")]
        assert statuses == ["0x1"] * len(block), "a seeded transaction reverted or was not mined"
    node.request("evm_setAutomine", True)


def post_tasks(market: Market, count: int, **options: int) -> range:
    """Open tasks, each with its own brief. Returns their ids."""
    first, deadline = market.read(market.board.call("count")) + 1, market.now() + 2 * DAY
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


def submit_tasks(market: Market, tasks: Sequence[int], **options: int) -> None:
    account = market.read(market.registry.call("get", model_id("claude")))["account"]
    texts = ((task, f"The answer to task {task} is 13.") for task in tasks)
    calls = (
        market.board.call("submit", task, keccak_hex(text.encode()), data_uri(text, "text/plain"))
        for task, text in texts
    )
    send_all(market, ((call, account) for call in calls), **options)
