"""Verifying and auditing through a node that limits calls and ranges, and has pruned its old state."""

import json
from dataclasses import replace

import pytest
from django.core.management import call_command

from decisions.questions.work import ruling_question
from governance.audit.auditor import Auditor
from governance.audit.checks import LAG, verify
from governance.audit.from_node import ChainReader
from governance.audit.lookup import DecisionLookup
from governance.audit.verifier import Verifier
from governance.chain.network import current_network
from governance.chain.rpc import node_for
from governance.chain.units import DAY, HOUR
from governance.mirror.follower import Follower
from governance.models import Alert, Audit, Cursor, Decision
from tests.support.dishonest import BRIEF, download_all
from tests.support.public_node import DRPC, UNPACED, Limits


def rule(other, task, yes, script):
    question = ruling_question(BRIEF, "13", by_poster=False, accepted=False)
    return other.market.rule(task, yes, **other.publish(question, task, script=script))


def test_one_decision_read_alone_has_the_checks_that_the_whole_history_gives(other, market):
    task = other.delivered()
    other.grade(task, False)
    other.withhold()
    market.dispute(task)
    rule(other, task, True, [0.55, 0.45])
    market.appeal(task)
    market.skip(LAG + 5)
    rule(other, task, True, [0.95, 0.05])
    other.grade(other.delivered(), False)
    other.withhold()
    other.hire(market.post(), edit={"confidence": 0.01})
    call = market.board.call("setFee", 100, market.admin)
    proposal = market.propose(call)
    market.settle(proposal, other.change(call))
    other.change(market.board.call("setFee", 200, market.admin))

    network = current_network()
    chain, lookup = ChainReader(network, market.node), DecisionLookup(network, market.node, network.active)
    thresholds = []
    for facts in chain.facts(list(chain.decisions.values())):
        alone = verify(lookup.facts(facts.decision.number))
        assert alone.checks == verify(replace(facts, history=None)).checks
        thresholds += [check.status for check in alone.checks if check.name == "threshold"]
    assert thresholds == ["pass"] * 9
    assert lookup.facts(10) is lookup.facts(0) is None


@pytest.mark.parametrize("limits", [Limits(calls=20, seconds=0.3), replace(DRPC, calls=20, seconds=0.3)])
@pytest.mark.slow
def test_verifying_one_decision_takes_few_calls_on_a_long_pruned_chain(
    other, market, public_node, capsys, limits
):
    node = public_node(limits)
    market.skip(30 * DAY)
    task = other.delivered()
    market.skip(HOUR)
    grade = other.grade(task)
    change = other.change(market.board.call("setFee", 100, market.admin))
    for _ in range(3):
        market.skip(10 * DAY)
        market.post()

    for number in (1, grade, change):
        node.calls.clear()
        call_command("verify", str(number), "--json")
        report = json.loads(capsys.readouterr().out)
        statuses = {check["name"]: check["status"] for check in report["checks"]}
        assert (report["verdict"], statuses["event"], statuses["threshold"]) == ("match", "pass", "pass")
        assert len(node.calls) <= 25
        assert sum(method == "eth_getLogs" for method, _ in node.calls) <= 3


def test_nothing_is_asked_or_alerted_before_the_first_sync_ends_or_while_nothing_happens(
    other, market, public_node, db
):
    node = public_node(UNPACED)
    other.grade(other.delivered())
    network = current_network()
    follower = Follower(network, node_for(network))
    loops = Verifier(network, follower.node), Auditor(follower)

    def calls_of_a_round():
        node.calls.clear()
        for loop in loops:
            loop.step()
        download_all(network)
        return len(node.calls)

    assert (calls_of_a_round(), Cursor.load().has_history) == (0, False)
    follower.catch_up()
    # Six of them read the gas money of the brain and the watcher.
    assert 0 < calls_of_a_round() <= 10
    # The records have come, and the decisions are verified again without the node.
    assert calls_of_a_round() == 0
    assert set(Decision.objects.values_list("verdict", flat=True)) == {"match"}
    assert Audit.load().compared > 0

    market.skip(60)
    follower.catch_up()
    assert calls_of_a_round() == 0
    assert not Alert.objects.exists()


def test_an_audit_of_pruned_state_gives_no_result_and_no_alert(other, market, public_node, db):
    public_node(UNPACED)
    other.delivered()
    network = current_network()
    follower = Follower(network, node_for(network))
    follower.catch_up()
    market.skip(HOUR)
    audit = Auditor(follower).run()
    assert (bool(audit.problem), audit.differences, audit.finished_at) == (True, [], None)
    assert not Alert.objects.exists()


@pytest.mark.slow
def test_verifying_everything_waits_out_the_nodes_limits(other, market, public_node, capsys):
    node = public_node(Limits(calls=10, seconds=0.3, batch=3))
    other.grade(other.delivered())
    market.skip(DAY)
    other.change(market.board.call("setFee", 100, market.admin))
    call_command("verify", "--all")
    assert "3 match, 0 mismatch, 0 unverified" in capsys.readouterr().out
    assert len(node.calls) > node.limits.calls
