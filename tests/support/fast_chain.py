"""anvil's chain, shown as one that makes ten blocks a second and is tens of millions of blocks high.

Each of anvil's blocks gets the height that its time implies, and empty blocks are made up for the heights
between. Moving anvil's clock on by a month therefore adds 26 million blocks, at no cost.
"""

import threading
import time
from bisect import bisect_right

from decisions.keccak import keccak_hex

BLOCKS_A_SECOND = 10
FIRST_HEIGHT = 60_000_000
# How far each tag is behind the head, in blocks.
LAG = {"latest": 0, "pending": 0, "safe": 12 * 60 * BLOCKS_A_SECOND, "finalized": 18 * 60 * BLOCKS_A_SECOND}


class FastChain:
    def __init__(self, ask):
        """`ask(method, *params)` asks anvil."""
        self._ask = ask
        self.lock = threading.RLock()
        # Both are indexed by anvil's block number.
        self._headers, self._heights = [], []
        self.head = FIRST_HEIGHT - 1

    def advance(self):
        """Take in anvil's new blocks, any reorg, and the time that has passed."""
        with self.lock:
            pending = self._ask("eth_getBlockByNumber", "pending", False)
            if not self._headers or pending["parentHash"] != self._headers[-1]["hash"]:
                self._follow(int(pending["number"], 16) - 1)
            idle = int(pending["timestamp"], 16) - int(self._headers[-1]["timestamp"], 16)
            self.head = max(self.head, self._heights[-1] + int((idle + time.time() % 1) * BLOCKS_A_SECOND))

    def _follow(self, last):
        def header(number):
            return self._ask("eth_getBlockByNumber", hex(number), False) or {}

        while self._headers and header(len(self._headers) - 1).get("hash") != self._headers[-1]["hash"]:
            self._headers.pop()
            self.head = self._heights.pop() - 1
        while len(self._headers) <= last and (new := header(len(self._headers))):
            self.head += 1
            if self._headers:
                seconds = int(new["timestamp"], 16) - int(self._headers[-1]["timestamp"], 16)
                self.head = max(self.head, self._heights[-1] + seconds * BLOCKS_A_SECOND)
            self._headers.append(new)
            self._heights.append(self.head)

    def height_of(self, number):
        """The height at which anvil's block of that number is shown."""
        with self.lock:
            if number >= len(self._heights):
                self.advance()
            return self._heights[number]

    def height_named(self, tag):
        return self.head - LAG[tag] if tag in LAG else 0 if tag == "earliest" else int(tag, 16)

    def height_with_hash(self, block_hash):
        """None for an unknown hash. An empty block's hash ends in its height."""
        real = self._ask("eth_getBlockByHash", block_hash, False)
        height = self.height_of(int(real["number"], 16)) if real else int(block_hash[-16:], 16)
        return height if height <= self.head and self.hash_at(height) == block_hash else None

    def number_at(self, height):
        """The number of anvil's last block at or below that height, or -1."""
        return bisect_right(self._heights, height) - 1

    def is_empty(self, height):
        return self._heights[max(self.number_at(height), 0)] != height

    def hash_at(self, height):
        real = self._headers[max(self.number_at(height), 0)]["hash"]
        return f"{keccak_hex(real.encode())[:50]}{max(height, 0):016x}" if self.is_empty(height) else real

    def header(self, height):
        with self.lock:
            if height > self.head:
                return None
            number = max(self.number_at(height), 0)
            real, seconds = self._headers[number], (height - self._heights[number]) // BLOCKS_A_SECOND
            shown = real | {
                "number": hex(height),
                "hash": self.hash_at(height),
                "parentHash": self.hash_at(height - 1),
                "timestamp": hex(int(real["timestamp"], 16) + seconds),
            }
            nothing = {"transactions": [], "gasUsed": "0x0", "logsBloom": "0x" + "0" * 512}
            return shown | nothing if self.is_empty(height) else shown
