import csv
import json
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from decisions.advice.tables.files import read_path
from decisions.documents.brief import Brief
from governance.chain.rpc import Node
from governance.chain.sending import Transactor
from governance.client import posting
from governance.client.batches import open_rows, open_single
from governance.client.portal import ClientError, InvalidRequest
from governance.client.results import fetch_results, write_results
from tests.support.market import DAY, USDG

BRIEF = Brief("Spell {{ word }}", "Spell {{ word }} backwards.", ("Right", "Wrong"), 0)
ROWS = "id,word,status\nsecret-1,cat,a\nsecret-2,dog,b\nsecret-3,cat,c\nsecret-4,,d\nsecret-5,=emu,-5\n"


class Killed(BaseException):
    pass


@pytest.fixture
def file(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS)
    return tmp_path / "rows.csv"


@pytest.fixture
def post(market, client_of, file, monkeypatch):
    monkeypatch.setattr(posting, "WINDOW", 2)

    def post(brief=BRIEF, poster=market.poster, **options):
        with open_rows(client_of(poster), file, list(read_path(file))) as batch:
            plan = batch.plan(brief, USDG, DAY, **options)
            batch.post(plan)
            return plan, batch.tasks

    return post


def count(market):
    return market.read(market.board.call("count"))


@contextmanager
def killed_at(number, *, sent):
    """The block dies in that broadcast, once the first `sent` of its transactions have reached the node."""
    real, calls = Transactor.broadcast, []

    def broadcast(self, transactions):
        calls.append(transactions)
        if len(calls) != number:
            return real(self, transactions)
        if sent:
            real(self, transactions[:sent])
        raise Killed

    with patch.object(Transactor, "broadcast", broadcast), pytest.raises(Killed):
        yield


def test_an_empty_cell_that_would_leave_a_gap_in_a_brief_is_named_before_posting(market, client_of, file):
    brief = Brief("Spell {{ word }}", "Its mark is {{ status }}.", ("Right", "Wrong"), 0)
    with open_rows(client_of(market.poster), file, list(read_path(file))) as batch:
        (warning,) = batch.plan(brief, USDG, DAY).warnings
    assert warning.startswith("word is empty in 1 of the rows, first in row 5,")


@pytest.mark.slow
def test_each_row_is_posted_once_through_a_kill_at_any_point(market, post, file):
    journal = file.with_name(f"rows.csv.{market.network.chain_id}.journal")
    for number, sent in [(1, 1), (2, 0), (2, 1), (3, 2)]:
        nonce, before = market.node.nonce(market.poster), count(market)
        with killed_at(number, sent=sent):
            post()
        with journal.open("ab") as torn:
            torn.write(b'{"type":"attem')
        plan, tasks = post()
        assert list(plan.bad_rows) == [5]
        assert sorted(filter(None, tasks)) == [before + 1, before + 2, before + 3, before + 4]
        assert (count(market) - before, market.node.nonce(market.poster) - nonce) == (4, 5)
        journal.unlink()


@pytest.mark.slow
def test_posts_that_wait_in_the_pool_or_that_a_reorg_undid_are_not_doubled(market, post):
    market.send(market.usdg.call("approve", market.board.address, 100 * USDG), market.poster)
    market.node.request("evm_setAutomine", False)
    with killed_at(1, sent=2):
        post()
    market.node.request("evm_setIntervalMining", 1)
    try:
        post()
    finally:
        market.node.request("evm_setIntervalMining", 0)
        market.node.request("evm_setAutomine", True)
    assert count(market) == 4
    last = market.node.logs([market.board.address], 0, market.head())[-1]
    market.reorg(market.head() - int(last.block_number, 16) + 1)
    assert count(market) < 4
    market.post(poster=market.proposer)
    _, tasks = post()
    assert count(market) == 5
    assert [market.task(task)["poster"] for task in tasks if task] == [market.poster] * 4


def test_a_node_whose_nonce_runs_ahead_of_its_newest_block_doubles_no_row(market, post):
    """As anvil's does while it mines: the next block's state is given, once, for the newest block."""
    real_block, real_nonce, is_mining = Node.block, Node.nonce, False

    def broadcast(self, transactions, real=Transactor.broadcast):
        nonlocal is_mining
        is_mining = len(transactions) > 1
        return real(self, transactions)

    def block(self, *args):
        found = real_block(self, *args)
        return real_block(self, found.number - 1) if is_mining else found

    def nonce(self, address, block="latest"):
        nonlocal is_mining
        if is_mining and isinstance(block, int):
            is_mining, block = False, "latest"
        return real_nonce(self, address, block)

    with patch.object(Transactor, "broadcast", broadcast), patch.multiple(Node, block=block, nonce=nonce):
        assert post()[1] == [1, 2, 3, None, 4]
    assert count(market) == 4


@pytest.mark.slow
def test_rows_come_back_with_their_results_and_refunded_ones_can_be_retried(
    market, post, client_of, file, served, tmp_path
):
    _, tasks = post()
    assert tasks == [1, 2, 3, None, 4]
    assert not any(
        b"secret".hex() in log.data for log in market.node.logs([market.board.address], 0, market.head())
    )
    for task, text, accepted in [(1, "=1+1\n- tac", True), (2, "withheld", False)]:
        market.hire(task)
        market.submit(task, text)
        market.grade(task, yes=accepted)
    header, *lines = ROWS.splitlines()
    file.write_text("\n".join([header, lines[1], lines[0], *lines[2:], "secret-6,owl,f"]))
    client, rows = client_of(market.poster), list(read_path(file))
    results = fetch_results(client, file, rows)
    write_results(results, tmp_path / "out.csv")
    write_results(results, tmp_path / "out.jsonl")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        assert list(csv.reader(table)) == [
            ["id", "word", "original_status", "task", "status", "result"],
            ["secret-2", "dog", "b", "2", "graded", ""],
            ["secret-1", "cat", "a", "1", "graded", "'=1+1\n'- tac"],
            ["secret-3", "cat", "c", "3", "open", ""],
            ["secret-4", "", "d", "", "not posted", ""],
            ["secret-5", "'=emu", "-5", "4", "open", ""],
            ["secret-6", "owl", "f", "", "not posted", ""],
        ]
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1])["result"] == "=1+1\n- tac"

    served.lie = lambda path, reply: reply.update(result="forged") if reply.get("result") else None
    with pytest.raises(ClientError, match="does not match the hash"):
        fetch_results(client, file, rows)
    served.lie = None

    market.finalize(2)
    assert post()[1] == [2, 1, 3, None, 4, 5]
    plan, tasks = post(Brief("Again {{ word }}", "Better.", ("A", "B"), 0), retry=True)
    assert tasks == post(retry=True)[1] == [6, 1, 3, None, 4, 5]
    assert "4 of the rows were posted with another brief" in plan.warnings[0]
    with pytest.raises(InvalidRequest, match="were posted by"):
        post(poster=market.proposer)
    with open_rows(client, file, rows), pytest.raises(InvalidRequest, match="Another run"):
        post()


def test_a_single_post_resumes_when_it_was_killed_and_repeats_when_it_ended(market, client_of):
    def post():
        with open_single(client_of(market.poster), BRIEF) as batch:
            batch.post(batch.plan(BRIEF, USDG, DAY))
            return batch.tasks

    with killed_at(2, sent=1):
        post()
    assert (post(), post()) == ([1], [2])
