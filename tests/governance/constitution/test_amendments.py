"""An amendment's whole way, and what happens to changes around it, on a real chain."""

import pytest

from governance.archive.constitutions import chain_versions
from governance.audit.checks import verify
from governance.audit.from_node import ChainReader
from governance.audit.lookup import DecisionLookup
from governance.guardian.announcer import Announcer
from governance.guardian.desk import pending_changes
from governance.guardian.snapshots import SnapshotReader
from governance.guardian.watcher import Watcher
from governance.models import Alert, Ask, Change, Checklist, Cursor, Decision, Job, Proposal
from governance.models.proposals import Bond
from tests.support.amending import (
    amend,
    propose_amendment,
    put_in_force,
    queue_amendment,
    with_fee_cap,
)
from tests.support.guarding import PASSWORD, fee, is_vetoed, keystore
from tests.support.market import HOUR, on_the_old_release


@pytest.fixture
def watch(market, sync, settings, tmp_path):
    """Call it to let the watcher send every veto that it wants to."""
    settings.WATCHER_KEYSTORE = keystore(market, market.watcher, tmp_path / "watcher.json")
    settings.WATCHER_KEYSTORE_PASSWORD = PASSWORD

    def watch():
        watcher = Watcher(market.network, market.node)
        for _ in range(3):
            sync()
            watcher.step()

    return watch


def test_an_amendment_is_judged_under_the_old_rules_runs_once_approved_and_binds_the_next_change(
    market, brain, jev
):
    propose_amendment(market, with_fee_cap(8).replace("fairly priced", "cheap") + "# Adopt this.\n")
    brain()
    [state] = jev.states
    assert state["call"]["function"] == "amend"
    assert state["live"] == {
        "amendment": {
            "changed": [{"label": "Fee", "before": "at most 5%", "after": "at most 8%"}],
            "rulesRemoved": ["A house model is fairly priced."],
            "rulesAdded": ["A house model is cheap."],
        }
    }
    assert state["constitution"]["version"] == 1
    assert "The fee must be at most 5%" in str(state["constitution"]["rules"])

    market.skip(3 * HOUR)
    brain()
    assert "only once the guardian's Safe has approved" in Job.objects.note_on(Change.objects.get().about)
    market.approve_amendment(1)
    brain()
    assert [each.version for each in chain_versions(market.network, 1)] == [1, 2]

    market.propose(fee(market, 700))
    brain()
    assert jev.states[-1]["constitution"]["version"] == 2
    assert Change.objects.count() == 2


def test_an_amendment_that_is_never_approved_holds_up_no_other_and_is_then_superseded(market, brain):
    for cap in (6, 7):
        propose_amendment(market, with_fee_cap(cap))
        brain()
    market.approve_amendment(2)
    market.skip(3 * HOUR)
    brain()
    assert chain_versions(market.network, 1)[-1].text == with_fee_cap(7)
    [stale] = pending_changes(Cursor.load().now)
    assert not stale.can_be_approved
    assert "no longer in force" in Job.objects.note_on(stale.change.about)


def test_a_text_that_is_no_constitution_is_never_queued_and_the_watcher_vetoes_it(market, brain, jev, watch):
    propose_amendment(market, "Anything goes.")
    brain()
    assert "invalid" in jev.states[0]["live"]["amendment"]
    assert "not a valid constitution" in Ask.objects.get().stopped
    lawful, forged = queue_amendment(market, with_fee_cap(10)), queue_amendment(market, "Anything at all.")
    watch()
    assert (is_vetoed(market, lawful), is_vetoed(market, forged)) == (False, True)


def test_a_proposal_that_an_amendment_overtakes_gets_its_bond_back_unjudged(market, brain, jev):
    market.propose(fee(market, 450))
    propose_amendment(market, with_fee_cap(9))
    put_in_force(market, with_fee_cap(4))
    brain()
    assert [(each.state, each.dismissed) for each in Proposal.objects.all()] == [(Bond.RETURNED, True)] * 2
    assert not jev.states


def test_an_answer_given_under_the_old_rules_is_not_recorded_under_the_new(market, brain, monkeypatch):
    from decisions.jev import client

    def ask_then_amend(*args, ask=client.ask, **options):
        answer = ask(*args, **options)
        put_in_force(market, with_fee_cap(4))
        return answer

    monkeypatch.setattr(client, "ask", ask_then_amend)
    market.propose(fee(market, 200))
    brain()
    brain(impatient=True)
    assert (Decision.objects.count(), Proposal.objects.get().dismissed) == (0, True)


def test_a_watcher_learns_new_floors_and_holds_a_change_to_the_version_that_judged_it(market, watch):
    market.configure(operated=False)
    amendment = queue_amendment(market, with_fee_cap(4))
    market.approve_amendment(amendment)
    before = market.queue(fee(market, 450))
    market.execute(amendment)
    after = market.queue(fee(market, 451))
    watch()
    assert (is_vetoed(market, before), is_vetoed(market, after)) == (False, True)
    [pending] = pending_changes(Cursor.load().now)
    [flag] = (each for each in pending.flags if each.code == "forbidden-since")
    assert "The fee of 4.5% breaches the floor: at most 4%." in flag.sentence


def test_before_the_history_is_read_nothing_is_a_breach_that_a_recent_version_allowed(db, market):
    amend(market, with_fee_cap(4))
    market.configure(constitution=with_fee_cap(4))
    market.queue(fee(market, 450))
    market.queue(market.board.call("setPaused", True))
    assert SnapshotReader(market.network, market.contracts, market.node).take()
    found = {each.change.call.name: each.review.keeps_floors for each in pending_changes(market.now())}
    assert found == {"setFee": True, "setPaused": False}


def test_the_verifier_checks_the_rules_against_the_version_in_force_at_the_block(market, other, verified):
    verified()
    old = chain_versions(market.network, 1)[0].as_state()
    other.change(fee(market, 100), constitution=old)
    amend(market, with_fee_cap(4))
    market.skip(HOUR)
    other.change(fee(market, 101), constitution=old)
    verified()
    other.change(fee(market, 102), constitution=chain_versions(market.network, 1)[1].as_state())
    verified()

    def statuses(checklists):
        return [check.status for checks in checklists for check in checks if check.name == "constitution"]

    assert statuses(each.checks for each in Checklist.objects.order_by("pk")) == ["pass", "fail", "pass"]
    whole, single = (
        ChainReader(market.network, market.node),
        DecisionLookup(market.network, market.node, market.contracts),
    )
    for facts in (whole.facts(list(whole.decisions.values())), map(single.facts, (1, 3, 4))):
        assert statuses(verify(each).checks for each in facts) == ["pass", "fail", "pass"]


@on_the_old_release
def test_a_changed_file_is_a_critical_alert_and_never_works_backwards(market, sync, watch):
    announcer = Announcer(market.network)
    sync()
    announcer.announce()
    before = market.queue(fee(market, 450))
    market.skip(60)
    market.configure(floors={"preset": "ours-test", "maxFeeBps": 400, "maxTransfer": 10**12})
    watch()
    for _ in range(2):
        announcer.announce()
        market.mine()
        sync()
    announcer.announce()
    [alert] = Alert.objects.filter(title="The network file has changed the constitution")
    assert alert.severity == "critical"
    assert "Fee: at most 5% → at most 4%" in alert.body
    assert "Treasury transfer: at most 100.00 USDG → at most 1,000,000.00 USDG" in alert.body

    market.skip(60)
    after = market.queue(fee(market, 451))
    watch()
    assert (is_vetoed(market, before), is_vetoed(market, after)) == (False, True)
