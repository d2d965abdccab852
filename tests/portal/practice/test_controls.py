import pytest

from governance.models import Change, Task
from governance.models.changes import shutting_vetoes
from governance.models.tasks import Status
from portal.practice import accounts, sample, skipping
from tests.support.market import DAY, HOUR, USDG


@pytest.fixture
def running(brain, monkeypatch):
    """The brain works whenever a control waits for it."""
    has_caught_up = skipping.has_caught_up
    monkeypatch.setattr(skipping, "has_caught_up", lambda *details: brain() or has_caught_up(*details))


def test_a_skip_first_says_what_will_run_or_expire(market, brain, client):
    market.post(duration=3 * HOUR)
    market.post(duration=2 * DAY)
    market.queue(market.board.call("setFee", 100, market.executor.address))
    brain()
    page = client.get("/practice/skip/", {"by": DAY}).text
    assert "2 deadlines will pass" in page
    assert page.index("Lower the fee from 3% to 1%") < page.index("nobody was hired")
    assert Change.objects.get().executed_at is None


def test_a_long_skip_lets_the_brain_finish_at_each_deadline(market, brain, running, client):
    market.post(duration=3 * HOUR)
    market.queue(market.board.call("setFee", 100, market.executor.address))
    brain()
    until = market.now() + 20 * DAY
    for _ in range(2):
        assert (
            "has done what fell due" in client.post("/practice/skip/go/", {"until": until}, follow=True).text
        )
    change, task = Change.objects.get(), Task.objects.get()
    # In one jump the change would have expired.
    assert 0 <= change.executed_at - change.eta < 600
    assert (task.status, task.changed_at - task.deadline < 600) == (Status.REFUNDED, True)
    assert 0 <= market.now() - until < 600


def test_the_clock_does_not_move_past_work_that_is_not_done(market, sync, client, monkeypatch):
    monkeypatch.setattr(skipping, "PATIENCE_SECONDS", 0)
    market.post()
    sync()
    until = market.now() + 2 * DAY
    assert "stopped on the way" in client.post("/practice/skip/go/", {"until": until}, follow=True).text
    assert market.now() < until - DAY


@pytest.mark.parametrize("by", ["", "0", "-5", "1e3", "²", str(31 * DAY), "9" * 5_000])
def test_a_skip_that_is_not_possible_is_refused(sync, client, by):
    assert client.get("/practice/skip/", {"by": by}).status_code == 400


@pytest.mark.slow
def test_a_fresh_change_can_be_queued_however_many_were_vetoed(market, sync, running, client):
    for number in range(1, 5):
        assert client.post("/practice/change/").url == f"/changes/{number}/"
        market.veto(number)
        sync()
    assert len(shutting_vetoes(1)) == 3


def test_no_other_network_has_the_controls_or_the_banner(market, sync, client):
    assert "Practice network." in client.get("/guardian/").text
    market.configure(practice=False)
    assert "Practice network." not in client.get("/guardian/").text
    assert {client.get(path).status_code for path in ("/practice/", "/practice/skip/?by=60")} == {404}
    posts = [
        client.post(path, {"until": market.now() + DAY})
        for path in ("/practice/skip/go/", "/practice/change/")
    ]
    assert {each.status_code for each in posts} == {404}


@pytest.mark.slow
def test_a_task_that_went_to_a_sample_worker_says_that_it_is_a_script(
    market, sync, client, settings, tmp_path
):
    settings.DATA_DIR = tmp_path
    sample.marker().write_text(str(market.head()))
    for worker in (accounts.SAMPLE_WORKERS[0].address, market.worker):
        market.hire(market.post(bounty=USDG), market.enrol(worker))
    sync()
    assert ["it is only a script" in client.get(f"/tasks/{task}/").text for task in (1, 2)] == [True, False]
