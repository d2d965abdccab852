"""Keeps an anvil and its journal in step: the journal is replayed at start, and written from then on."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from governance.chain.rpc import Node, NodeError, Refused
from portal.practice import anvil, clock
from portal.practice.journal import Block, Journal

logger = logging.getLogger(__name__)

SAVE_EVERY_SECONDS = 0.2
# Each old state is a full copy in memory.
STATES_KEPT = 64
# A slow answer makes the clock look further ahead than it is, so only a larger step back is real.
CLOCK_NOISE_SECONDS = 2


class DurableNode:
    def __init__(self, journal: Journal, port: int) -> None:
        self.journal = journal
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.rpc = Node(self.url, skips=True)

    def command(self) -> list[str]:
        # Ordered by arrival, the transactions of a replayed block keep their places.
        genesis_time = self.journal.fact("genesis_time")
        return anvil.command(self.port, "--order", "fifo", genesis_time=genesis_time, history=STATES_KEPT)

    def restore(self) -> bool:
        """Mine the journal again on a fresh node. False if the blocks came out with other hashes."""
        self.rpc.request("evm_setAutomine", False)
        last = None
        for last in self.journal.blocks():
            self._mine(last)
        if (ahead := self.journal.fact("clock_ahead")) is not None:
            floor = max(self.journal.fact("clock_seen") or 0, last.timestamp if last else 0)
            self.skip_to(max(int(time.time()) + ahead, floor))
        self.rpc.request("evm_setAutomine", True)
        return last is None or self.rpc.block().hash == last.hash

    def skip_to(self, moment: int) -> None:
        clock.skip_to(self.rpc, moment)

    def save(self) -> None:
        asked_at = int(time.time())
        pending = self._pending()
        self._save_clock(int(pending["timestamp"], 16), asked_at)

        # Following parent hashes gives one chain even if the node reorganises meanwhile.
        number, block_hash = int(pending["number"], 16) - 1, pending["parentHash"]
        new = []
        while number > 0 and self.journal.hash_at(number) != block_hash:
            header = self.rpc.request("eth_getBlockByHash", block_hash, False)
            if header is None:
                return
            hashes = header["transactions"]
            raw = self.rpc.request_all([("eth_getRawTransactionByHash", [each]) for each in hashes])
            if None in raw:
                return
            new.append(Block(number, block_hash, int(header["timestamp"], 16), header["baseFeePerGas"], raw))
            number, block_hash = number - 1, header["parentHash"]
        if new or number < self.journal.height():
            self.journal.continue_from(number, new[::-1])

    @contextmanager
    def saving(self) -> Iterator[threading.Thread]:
        """Save in a thread, which dies if the disk fails, and once more on the way out."""
        stop = threading.Event()

        def keep_saving() -> None:
            stopping = False
            while not stopping:
                stopping = stop.wait(SAVE_EVERY_SECONDS)
                try:
                    self.save()
                except NodeError as error:
                    logger.debug("The practice chain did not answer: %s", error)

        thread = threading.Thread(target=keep_saving, name="The practice chain's journal", daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            stop.set()
            thread.join()

    def _save_clock(self, chain_time: int, asked_at: int) -> None:
        ahead, saved = chain_time - asked_at, self.journal.fact("clock_ahead")
        if saved is None or not saved - CLOCK_NOISE_SECONDS <= ahead <= saved:
            self.journal.note(clock_ahead=ahead, clock_seen=chain_time)

    def _mine(self, block: Block) -> None:
        self.rpc.request("anvil_setNextBlockBaseFeePerGas", block.base_fee)
        for raw in block.transactions:
            # Refused only if a cheat code made it possible. `restore` then reports the changed hashes.
            with suppress(Refused):
                self.rpc.request("eth_sendRawTransaction", raw)
        self.rpc.request("evm_mine", block.timestamp)

    def _pending(self) -> Any:
        return self.rpc.request("eth_getBlockByNumber", "pending", False)
