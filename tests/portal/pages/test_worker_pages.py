import pytest

from governance.chain.units import checksum
from tests.support.market import BRAIN, HOUR, USDG
from tests.support.uploads import hired, proven
from tests.support.visitors import words


@pytest.mark.slow
def test_the_page_follows_a_worker_from_its_stake_to_proven(market, sync, client):
    def read():
        sync()
        return words(client, f"/workers/{checksum(market.worker)}/")

    assert client.get(f"/workers/{market.worker}/").status_code == 404
    market.stake()
    assert "Not allowed. It has not applied." in read()
    market.apply_to_work()
    assert "Not allowed yet. Its application: Waiting for a decision." in read()
    assert "Writes Python." in read()
    change = market.queue(market.board.call("setWorkerAllowed", market.worker, True))
    assert "Allowed, and waiting. It can be hired from 20" in read()
    market.execute(change)
    assert "Not being offered. No house task is posted yet. A hire needs two options" in read()
    proven(market, market.new_account())
    assert "Paid tasks follow once 3 more tasks" in read()
    assert "House tasks: yes It is number 1 in line for the next. Paid tasks: no" in read()
    market.force(market.executor.call("setParameters", 6_000, 2 * HOUR, 0, 2 * USDG, 10 * USDG))
    assert "Not being offered. Today's house tasks are used up." in read()
    proven(market)
    assert "Proven. It can be hired for paid tasks" in read()
    assert all(each in read() for each in ("29.10 USDG", "ranks 1 of 2", "Not offered for smaller bounties"))
    hired(market), hired(market)
    assert "Not being offered. It has 2 tasks that are not yet graded." in read()
    market.send(market.staking.call("requestUnstake", 1_900 * BRAIN), market.worker)
    assert "Stake too low. It has staked 100 BRAIN, and is not hired below 500 BRAIN." in read()


def test_a_house_model_without_a_provider_says_so(market, sync, client):
    assert "Not being offered." in words(client, "/workers/claude/")


def test_the_directory_is_filtered(market, sync, client):
    workers = [proven(market), market.enrol(market.new_account()), market.new_account()]
    market.stake(workers[2])
    sync()
    for standing, worker in zip(("proven", "new", "inactive"), workers, strict=True):
        page = client.get(f"/workers/?standing={standing}").text
        assert [each for each in workers if f'id="worker-{each}"' in page] == [worker]
    assert "claude" not in words(client, "/workers/?kind=staked")
    assert "not one of the choices" in words(client, "/workers/?kind=x")
