import time
from dataclasses import replace

import pytest

from decisions.documents.brief import Brief
from decisions.sandbox import examine
from governance.archive.constitutions import chain_versions
from governance.chain.identifiers import worker_id
from governance.house.generators import generate
from governance.house.newcomers import newcomers_of
from governance.models import Ask, Attempt, Change, Decision, Job, Objection, Task, TrackRecord
from governance.models.changes import shutting_vetoes
from governance.models.decisions import Outcome
from governance.models.tasks import RefundReason, Status
from portal.practice import accounts, anvil, clock, sample, workers
from portal.practice.deploying import deploy_network
from portal.practice.history import builder, tasks
from portal.practice.history.builder import HistoryBuilder
from portal.practice.history.scenes import make_history
from portal.practice.solver import solve
from portal.runtime.supervisor.practice import HISTORY_SECONDS

DAY = 86_400


@pytest.fixture
def history(db, settings, tmp_path, practice_judge, jev):
    """The sample history, made while `JEV_URL` names another judge."""
    settings.DATA_DIR, settings.NETWORK, settings.JEV_REQUESTS_PER_MINUTE = tmp_path, "practice", 10**6
    with anvil.running(genesis_time=int(time.time()) - HISTORY_SECONDS) as url:
        network = deploy_network(url, settings.PORTAL_URL)
        network.save(tmp_path / "network.json")
        make_history(network)
        stage = HistoryBuilder(network)
        assert -900 < stage.node.now() - time.time() <= 0
        clock.skip_to(stage.node, int(time.time()))
        Job.objects.wake()
        stage.let_the_brain_work()
        yield stage


@pytest.mark.whole
@pytest.mark.embedded
def test_the_sample_history_shows_everything_and_leaves_a_newcomer_room(
    history, jev, practice_judge, settings
):
    now, executor = history.node.now(), history.market.executor
    assert history.node.block().number == int(sample.marker().read_text()) < 500
    assert set(Task.objects.values_list("status", flat=True)) == set(Status)
    assert set(Task.objects.values_list("refund_reason", flat=True)) == {None, *RefundReason}
    assert {change.state(now) for change in Change.objects.all()} == {"executed", "vetoed", "queued"}
    outcomes = set(Decision.objects.values_list("outcome", flat=True))
    assert {Outcome.ADOPTED, Outcome.KEPT, Outcome.ALLOWED, Outcome.REFUSED} <= outcomes
    assert not shutting_vetoes(1)
    assert len(chain_versions(history.network, 1)) == 2
    assert Objection.objects.to(Change.objects.pending(now).get()).get().stake > 0
    assert history.node.read(executor.call("houseTasksOnDay", now // DAY)) == 0
    assert list(newcomers_of(1)) == [worker_id(workers.CARELESS.address)]
    assert TrackRecord.objects.get(model=worker_id(accounts.WORKER.address)).ungraded == 0

    # A visitor's dispute of a sample task is still the practice judge's.
    graded = Task.objects.get(status=Status.GRADED, poster=accounts.POSTER.address)
    assert history.dispute(graded).status == Status.RULED
    assert set(Attempt.objects.values_list("provider", flat=True)) == {"practice"}
    assert not jev.requests

    # A visitor's own task is not. Here the practice judge's server stands in for the configured one.
    settings.JEV_URL = practice_judge.url
    own = history.post(Brief("Name a prime", "Any will do.", ("A prime", "Not one"), 0), 10**6, graded.poster)
    assert own.model == worker_id(accounts.WORKER.address)
    assert Ask.objects.get(subject=own.subject).attempts.get().provider == "custom"


def test_the_sandbox_finds_what_the_builder_found_in_the_samples_code():
    samples = [each for each in vars(tasks).values() if isinstance(each, tasks.SampleTask)]
    runs = [(each.brief, each.work) for each in samples if each.brief.python_checks]
    house = generate("check-code")
    runs += [(house.brief, solve(house.brief.text, slip=slip), [house.sealed]) for slip in (False, True)]
    found = [builder.examine_here(*run) for run in runs]
    assert found == [replace(examine.find(*run), reason=None) for run in runs]
    assert [each.evidence.sealed for each in found[-2:]] == ["passed", "failed"]
    assert sum(each.evidence.refused for each in found) == 4


def test_a_sample_worker_says_so_when_it_cannot_do_a_task():
    assert workers.answer("Write a sonnet.", careless=False) == workers.CANNOT_DO_IT
