"""A table's rows as a batch of tasks: which are still to be posted, at what cost, and with what wait."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from decisions.advice.tables.rows import Row
from decisions.documents import seals
from decisions.documents.brief import Brief, BriefError
from decisions.documents.seals import SealError
from decisions.keccak import keccak_hex
from governance.chain.units import checksum, duration, usdg
from governance.client.checking import CheckedPlan
from governance.client.filling import BriefTemplate, Sealing
from governance.client.journal import Journal, Opened, journal_of, row_keys
from governance.client.notices import BoardStatus
from governance.client.portal import ClientError, InvalidRequest
from governance.client.posting import BatchPlan, BatchSender, RowToPost
from governance.client.session import Client

_RECENT_TASKS = 200


class Batch:
    """Rows, with the journal of what has been posted for them. Get one from `open_rows` or `open_single`."""

    def __init__(self, client: Client, journal: Journal, rows: Sequence[Row]) -> None:
        self.client, self.journal, self.rows = client, journal, rows
        self._board, self._poster = client.network.active.board, client.signer.address
        self.sender = BatchSender(client, journal)
        if journal.opened and journal.opened.poster != self._poster:
            raise InvalidRequest(
                f"These rows were posted by {checksum(journal.opened.poster)}. Use that key or, to post them "
                "again from this one, copy the file under another name."
            )
        if any(client.network.set_of(journal.board_of(row).address) is None for row in journal.attempts):
            raise InvalidRequest(f"{journal.path} is of another network on this chain. Copy the rows' file.")
        self._columns = journal.opened.columns if journal.opened else []
        self._salt = journal.opened.salt if journal.opened else seals.new_salt()

    @property
    def tasks(self) -> list[int | None]:
        """Each row's task."""
        return [self.journal.tasks.get(key) for key in row_keys(self.rows, self._columns)]

    def plan(
        self, brief: Brief, bounty: int, seconds: int, *, sealing: Sealing | None = None, retry: bool = False
    ) -> BatchPlan:
        """Find the rows that have no task or, with `retry`, whose task was refunded. Nothing is signed."""
        template = self._template(brief, sealing)
        tasks = self.journal.read_tasks(self.client.node)
        if retry:
            self.client.await_mirror(self.client.node.block().number)
        plan, differing = BatchPlan(bounty, seconds), 0
        gaps: dict[str, list[int]] = {}
        for key, row in zip(row_keys(self.rows, self._columns), self.rows, strict=True):
            task = tasks.get(key)
            is_due = not task or (retry and task["status"] == BoardStatus.REFUNDED)
            plan.already_posted += not is_due
            try:
                posting = self._posting(key, template.fill(row) if template else brief, row, sealing)
                if task and is_due:
                    self._require_secret_tests(posting)
            except (BriefError, SealError) as error:
                if is_due:
                    plan.bad_rows[row.source_row] = str(error)
                continue
            if is_due:
                plan.postings.append(posting)
                for column in template.empty_in(row) if template else ():
                    gaps.setdefault(column, []).append(row.source_row)
            elif task and task["briefHash"] != posting.brief_hash:
                differing += 1
            elif task and task["status"] == BoardStatus.OPEN:
                plan.still_open.append(posting)
        if differing:
            plan.warnings.append(
                f"{differing:,} of the rows were posted with another brief, and are not posted again. To "
                "post them with this brief as well, copy their file under another name."
            )
        plan.warnings += (
            f"{column} is empty in {len(rows):,} of the rows, first in row {rows[0]}, which leaves a gap."
            for column, rows in gaps.items()
        )
        if plan.postings:
            plan.first = self._try_first(plan.postings, bounty, seconds)
        return plan

    def _template(self, brief: Brief, sealing: Sealing | None) -> BriefTemplate | None:
        """None for a single task, whose brief is posted as it stands."""
        if brief.flaw:
            raise InvalidRequest(brief.flaw)
        if sealing and not self.client.portal.get("status/")["brain"]:
            raise InvalidRequest("This portal only watches its network, so it cannot take a sealed text.")
        if not (columns := {name for row in self.rows for name in row.values}):
            return None
        template = BriefTemplate(brief)
        try:
            template.check_against(columns, sealing)
        except BriefError as error:
            raise InvalidRequest(str(error)) from None
        self._columns = self._columns or template.columns
        require_columns(self._columns, self.rows)
        return template

    def _posting(self, key: str, brief: Brief, row: Row, sealing: Sealing | None) -> RowToPost:
        # Published tests give their salt away, so no other row's may follow from it.
        sealed = sealing.seal(row, seals.sha256(self._salt + key)) if sealing else None
        brief = brief.with_seal(sealed) if sealed else brief
        raw = brief.encode()
        if brief.flaw:
            raise BriefError(brief.flaw)
        return RowToPost(key, brief, raw, keccak_hex(raw), sealed.text if sealed else "")

    def _require_secret_tests(self, posting: RowToPost) -> None:
        if not (seal := posting.brief.tests_seal):
            return
        path = f"sets/{self.journal.board_of(posting.key).address}/tasks/{self.journal.tasks[posting.key]}/"
        earlier = self.client.portal.get(path)["seal"]
        # The same tests have the same salt, and so the same hash.
        if earlier and earlier["text"] and earlier["sha256"] == seal.sha256:
            raise BriefError("Its sealed tests are public now. Give new ones to post it again.")

    def _try_first(self, postings: list[RowToPost], bounty: int, seconds: int) -> CheckedPlan:
        held = self.client.node.read(self.client.network.usdg_token.call("balanceOf", self._poster))
        if held < (cost := bounty * len(postings)):
            raise ClientError(f"This takes {usdg(cost)}, and your account holds {usdg(held)}.")
        brief = postings[0].brief
        fields = {
            "title": brief.title,
            "brief": brief.text,
            "levels": "\n".join(" ".join(level.split()) for level in brief.levels),
            "paidLevels": brief.pass_index + 1,
            "bounty": usdg(bounty),
            "duration": duration(seconds),
        }
        plan = self.client.plan("post", fields)
        # The portal has not been given the sealed text, which `post` uploads by itself.
        untrue = seals.NOT_UPLOADED if postings[0].sealed_text else None
        return replace(plan, warnings=tuple(each for each in plan.warnings if each != untrue))

    def post(self, plan: BatchPlan, progress: Callable[[int], object] = lambda posted: None) -> None:
        """Carry the plan out. `progress` is told how many of its rows have their task."""
        if plan.postings:
            self.client.require_gas_money()
            if not self.journal.opened:
                self.journal.add([Opened(self._poster, self._columns, self._salt)])
        self.sender.post(plan, progress)

    def likely_wait(self, tasks: int) -> int | None:
        """Seconds until so many tasks are graded, going by the board's latest. None if it has graded none.

        A poster gets about one place for each worker, and each task takes the median from post to grade.
        """
        node = self.client.node
        count = node.read(self._board.call("count"))
        recent = node.read_all([self._board.call("get", n + 1) for n in range(count)[-_RECENT_TASKS:]])
        if not (graded := [task for task in recent if task["gradedAt"]]):
            return None
        turn = statistics.median_low(task["gradedAt"] - task["postedAt"] for task in graded)
        return math.ceil(tasks / len({task["model"] for task in graded})) * max(int(turn), 1)


def require_columns(columns: Sequence[str], rows: Sequence[Row]) -> None:
    if missing := set(columns) - {name for row in rows for name in row.values}:
        raise InvalidRequest(
            f"The rows were posted with the column {min(missing)}, which they no longer have."
        )


@contextmanager
def open_rows(client: Client, file: Path, rows: Sequence[Row]) -> Iterator[Batch]:
    """The rows that were read from that file. Their journal is kept beside it."""
    with Journal.writing(journal_of(file, client.network.chain_id)) as journal:
        try:
            yield Batch(client, journal, rows)
        finally:
            if not journal.opened:
                journal.path.unlink()


@contextmanager
def open_single(client: Client, brief: Brief) -> Iterator[Batch]:
    """One task. A post that was interrupted is resumed, and one that ended can be made again."""
    path = client.key_file(f"{keccak_hex(ascii(brief).encode())[2:18]}.journal")
    with Journal.writing(path) as journal:
        yield Batch(client, journal, [Row(1, {})])
        if not journal.in_flight:
            path.unlink()
