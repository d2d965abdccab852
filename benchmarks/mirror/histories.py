"""Long histories of our contracts, mined once and then kept as anvil's own state files."""

import gzip
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from django.conf import settings

from benchmarks.seeding import send_all
from decisions.keccak import keccak_hex
from governance.chain.calls import Call
from governance.chain.identifiers import NO, YES, model_id
from governance.chain.rpc import Node
from portal.checkout import ROOT
from portal.practice import accounts, anvil
from portal.practice.deploying import deploy_network
from tests.support.market import BRIEF, DAY, GRADE, HIRE, RULING, USDG, Market, data_uri

GENESIS_TIME = 1_700_000_000
# More than any indexer treats as unconfirmed.
EMPTY_BLOCKS_AT_THE_END = 300
_KINDS = {"hire": HIRE, "grade": GRADE, "rule": RULING}


@dataclass(frozen=True)
class History:
    name: str
    transactions_a_block: int
    empty_blocks_a_step: int
    waves: int = 26
    tasks_a_wave: int = 250
    # Without it, blocks take the clock's time, and many share a second.
    seconds_a_block: int = 0

    @property
    def folder(self) -> Path:
        sources = (Path(__file__), ROOT / "governance" / "contracts" / "compiled.json")
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
        return Path(settings.TOOLS_DIR) / "histories" / f"{self.name}-{anvil.VERSION}-{digest}"

    @property
    def state_file(self) -> Path:
        return self.folder / "state.json"

    @property
    def network_file(self) -> Path:
        return self.folder / "network.json"

    def ensure_mined(self) -> None:
        if self.state_file.exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        # For each block, anvil hashes its whole state unless it is a fork, and copies it if it keeps history.
        with (
            anvil.running(genesis_time=GENESIS_TIME) as empty,
            anvil.running(
                "--order", "fifo", "--fork-url", empty, "--no-storage-caching", "--no-rate-limit", history=0
            ) as url,
        ):
            market = Market(deploy_network(url, "http://127.0.0.1"), self.network_file)
            market.send(market.usdg.call("approve", market.board.address, 2**128), market.deployer)
            for wave in range(self.waves):
                tasks = range(wave * self.tasks_a_wave + 1, (wave + 1) * self.tasks_a_wave + 1)
                _Wave(self, market, tasks).play(settle=wave < self.waves - 1)
            market.mine(EMPTY_BLOCKS_AT_THE_END)
            dump = Node(url, timeout=600).request("anvil_dumpState")
        watched = market.network.for_watchers()
        replace(watched, rpc="", brain="", skips=False, trusted_origins=()).save(self.network_file)
        draft = self.folder / "state.new"
        draft.write_bytes(gzip.decompress(bytes.fromhex(dump[2:])))
        draft.replace(self.state_file)


HISTORIES = (History("dense", 300, 0), History("sparse", 4, 200))
# As on a chain of ten blocks a second, each transaction has a block of its own.
FAST_CHAIN = History("fast-chain", 1, 0, waves=3, tasks_a_wave=80, seconds_a_block=2)


@dataclass(frozen=True)
class _Wave:
    """Tasks that go through life together. Some are never hired, and some are held, rejected or disputed."""

    history: History
    market: Market
    tasks: Sequence[int]

    def play(self, *, settle: bool) -> None:
        market, board = self.market, self.market.board
        deadline = market.node.block().timestamp + DAY
        hired = [task for task in self.tasks if task % 20]
        disputed = [task for task in hired if task % 10 == 3]
        models = {task: accounts.HOUSE_MODELS[task % len(accounts.HOUSE_MODELS)] for task in hired}

        briefs = (json.dumps(BRIEF | {"title": f"Name prime number {task}"}) for task in self.tasks)
        self._step(
            (board.call("post", USDG, deadline, keccak_hex(brief.encode()), data_uri(brief)), market.deployer)
            for brief in briefs
        )
        self._decide("hire", {task: NO for task in self.tasks if task % 10 == 0})
        self._decide("hire", {task: model_id(models[task].name) for task in hired})
        results = {task: f"The answer to task {task} is 13." for task in hired}
        self._step(
            (
                board.call("submit", task, keccak_hex(text.encode()), data_uri(text, "text/plain")),
                models[task].address,
            )
            for task, text in results.items()
        )
        self._decide("grade", {task: NO if task % 5 == 1 else YES for task in hired})
        self._step((board.call("dispute", task), market.deployer) for task in disputed)
        self._decide("rule", {task: YES if task % 20 == 3 else NO for task in disputed})
        if settle:
            market.node.request("anvil_removeBlockTimestampInterval")
            market.node.request("evm_mine", market.node.block().timestamp + 7 * DAY)
            self._step((board.call("finalize", task), market.deployer) for task in self.tasks)

    def _step(self, calls: Iterable[tuple[Call, str]]) -> None:
        if seconds := self.history.seconds_a_block:
            self.market.node.request("anvil_setBlockTimestampInterval", seconds)
        send_all(self.market, calls, a_block=self.history.transactions_a_block)
        self.market.mine(self.history.empty_blocks_a_step)

    def _decide(self, function: str, answers: dict[int, str]) -> None:
        market, calls = self.market, []
        first = market.read(market.log.call("count")) + 1
        for decision, (task, answer) in enumerate(answers.items(), first):
            asked, record = (keccak_hex(f"{part} {decision}".encode()) for part in ("request", "record"))
            # As long as a real record's address, and of a scheme that nothing fetches.
            uri = f"urn:brainchain:benchmark:records:{record}.json"
            subject = market.contracts.task_subject(task)
            calls.append(
                market.log.call("record", _KINDS[function], subject, asked, answer, 9_000, record, uri)
            )
            calls.append(market.board.call(function, task, decision))
        self._step((call, market.brain) for call in calls)
