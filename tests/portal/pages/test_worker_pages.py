from governance.chain.units import checksum
from tests.support.market import BRAIN
from tests.support.uploads import hired, proven
from tests.support.visitors import words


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
    market.allow()
    assert "Paid tasks follow once 3 more tasks" in read()
    assert "House tasks: yes Paid tasks: no" in read()
    proven(market)
    assert "Proven. It can be hired for paid tasks" in read()
    assert "29.10 USDG" in read()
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
