import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.chain.signing import RawCall
from governance.chain.units import checksum
from governance.guardian import pause
from governance.guardian.addresses import looks_like
from governance.guardian.desk import shut_functions
from governance.guardian.simulation import refresh_simulations
from governance.models import Ask, Change, Decision, Download, Simulation
from governance.models.audits import DownloadKind
from tests.support.amending import naming, put_in_force
from tests.support.dishonest import download_all
from tests.support.guarding import entries, entry, fee, make_old, safe_behind_the_gate
from tests.support.market import HOUR, USDG, on_the_old_release
from tests.support.proxy import fails

STRANGER = "0x" + "7b" * 20


def flags(number):
    return {flag.code: flag.sentence for flag in entry(number).flags}


def config(market, **changes):
    return market.board.call("setConfig", market.read(market.board.call("config")) | changes)


def test_a_bonded_change_that_our_brain_adopted_clearly_has_no_flag(market, brain):
    market.propose(fee(market, 200))
    market.propose(config(market, minBounty=2 * USDG))
    brain()
    assert flags(1) == flags(2) == {}


def test_a_transfer_from_a_stolen_key_to_a_stranger_is_flagged_for_each_reason(market, sync):
    call = market.executor.call("transfer", STRANGER, USDG)
    market.queue(call, market.decide_change(call, confidence=6_500))
    sync()
    assert list(flags(1)) == [
        *("not-our-decision", "moves-funds", "new-address", "narrow-margin", "record-missing", "no-bond")
    ]


def test_a_watcher_says_that_there_is_no_record_only_once_a_fetch_has_failed(market, sync):
    market.configure(operated=False)
    market.queue(fee(market, 200))
    sync()
    assert list(flags(1)) == ["record-unread", "no-bond"]
    decision = Decision.objects.get()
    Download.of(DownloadKind.RECORD, decision.id, decision.payload_hash, "").save()
    download_all(current_network())
    assert list(flags(1)) == ["record-missing", "no-bond"]


def test_a_margin_just_over_five_points_and_a_known_payee_are_not_flagged(market, sync):
    market.post()
    call = market.executor.call("transfer", market.poster, USDG)
    market.queue(call, market.decide_change(call, confidence=6_501))
    sync()
    assert not {"narrow-margin", "new-address"} & flags(1).keys()


def test_a_payee_that_shortens_like_the_treasury_is_flagged_even_if_it_has_posted(market, sync):
    real = market.executor.address
    twin = real[:6] + "0" * 32 + real[-4:]
    market.send(market.usdg.call("transfer", twin, 10 * USDG), market.deployer)
    market.post(poster=twin)
    market.queue(market.board.call("setFee", 300, twin))
    sync()
    assert "changes-payee" in flags(1)
    assert checksum(twin) in flags(1)["lookalike-address"]
    assert checksum(real) in flags(1)["lookalike-address"]


@pytest.mark.parametrize(
    ("other", "alike"),
    [("0x7b7" + "0" * 34 + "b7b", True), ("0x0" + "b7" * 19 + "0", True), ("0x7b" + "0" * 36 + "7b", False)],
)
def test_addresses_look_alike_by_their_ends_or_by_a_few_digits(other, alike):
    assert looks_like(STRANGER, other) is alike


def test_settings_that_moved_after_the_judge_saw_them_are_flagged(market, brain):
    market.propose(fee(market, 200))
    brain()
    market.force(fee(market, 100))
    brain()
    assert flags(1) == {"settings-moved": "The fee was 3%, and is now 1%."}


def test_a_change_that_was_read_just_before_its_veto_is_not_shut_by_itself(market, sync):
    number = market.queue(fee(market, 900))
    sync()
    change = Change.objects.get()
    market.veto(number)
    sync()
    assert shut_functions([])
    assert change.status(market.now()).shut_by is None


def test_the_second_of_two_configs_is_flagged_for_undoing_the_first(market, sync):
    first = market.queue(config(market, gradeThresholdBps=8_000))
    second = market.queue(config(market, minBounty=2 * USDG))
    sync()
    assert "undoes-change" not in flags(first)
    assert flags(second)["undoes-change"] == "Change 1 sets the grade threshold to 80%, this to 70%."


def test_a_good_record_that_is_reused_for_another_call_or_answer_fails(market, brain, jev):
    jev.answer("keep")
    market.propose(fee(market, 200))
    brain()
    kept = Decision.objects.get()
    assert Ask.objects.filter(record=kept.payload_hash).exists()
    hashes = {"payload_hash": kept.payload_hash, "input_hash": kept.input_hash}
    for call in (fee(market, 400), fee(market, 200)):
        market.queue(call, market.decide_change(call, **hashes))
    brain()
    assert "the judge was shown another call" in flags(1)["record-fails"]
    assert "the answer on chain is not the judge's" in flags(2)["record-fails"]


def test_a_record_that_is_replayed_for_a_second_payment_fails_and_goes_first(market, brain):
    payment = market.executor.call("transfer", market.poster, USDG)
    market.propose(payment)
    brain()
    first = Decision.objects.get()
    hashes = {"payload_hash": first.payload_hash, "input_hash": first.input_hash}
    market.queue(payment, market.decide_change(payment, confidence=first.confidence_bps, **hashes))
    brain()
    assert "record-fails" not in flags(1)
    assert "already been used" in flags(2)["record-fails"]
    assert [each.change.number for each in entries()] == [2, 1]


def test_a_breach_comes_first_then_the_soonest_and_what_is_dealt_with_last(market, sync):
    calls = [
        *(fee(market, 100), fee(market, 200), market.board.call("setPaused", False)),
        *(
            config(market, minBounty=3 * USDG // 2),
            config(market, minBounty=2 * USDG),
            config(market, minBounty=1),
        ),
    ]
    for call in calls:
        market.queue(call)
        market.skip(60)
    market.veto(1)
    sync()
    entry(3).accept(market.guardian)
    assert [each.change.number for each in entries()] == [6, 4, 5, 3, 2]
    (shut,) = shut_functions(entries())
    assert (shut.name, [each.change.number for each in shut.held]) == ("setFee on TaskBoard", [2])


@pytest.mark.slow
def test_in_an_old_set_a_veto_bars_only_the_exact_call(market, sync):
    make_old(market)
    first, other, same = (market.queue(fee(market, bps)) for bps in (100, 200, 100))
    sync()
    assert "only this exact call" in entry(first).veto_shuts
    assert [each.change.number for each in entry(first).veto_also_stops] == [same]
    market.send(entry(first).seat.veto(first, "No."), market.guardian)
    sync()
    assert (entry(other).status.shut_by, entry(same).status.shut_by.number) == (None, first)
    assert shut_functions(entries()) == []
    market.execute(other)


def test_a_safes_owner_can_accept_and_a_stranger_cannot(market, sync):
    safe = safe_behind_the_gate(market)
    market.queue(fee(market, 200))
    sync()
    assert not entry(1).may_accept(market.guardian, market.node)
    assert entry(1).may_accept(safe.owners[2], market.node)
    entry(1).accept(safe.owners[2])
    assert entry(1).acceptance.by == safe.owners[2]


def test_a_simulation_shows_what_moves_even_for_a_call_that_does_not_decode(market, sync):
    payment = market.executor.call("transfer", STRANGER, 2 * USDG)
    hidden, plain = market.queue(RawCall(payment.to, payment.data + b"\0")), market.queue(fee(market, 200))
    sync()
    refresh_simulations(market.node, entries())
    assert entry(hidden).review.call.name == "unknown"
    assert entry(hidden).simulation.effects[0].startswith("2.00 USDG moves from the treasury")
    assert checksum(STRANGER) in entry(hidden).simulation.effects[0]
    assert (entry(plain).simulation.refusal, entry(plain).simulation.effects) == ("", ["No funds move."])


def test_a_node_that_gives_no_logs_is_not_taken_to_say_that_nothing_moves(market, sync, proxy):
    payment = market.executor.call("transfer", STRANGER, 2 * USDG)
    hidden, plain = market.queue(RawCall(payment.to, payment.data + b"\0")), market.queue(payment)
    sync()
    proxy.on("eth_simulateV1", fails(code=-32601))
    refresh_simulations(Node(proxy.url), entries())
    assert entry(hidden).simulation.effects is None
    assert entry(plain).simulation.effects[0].startswith("2.00 USDG moves")


def test_a_simulation_follows_the_chain_and_is_dropped_when_its_change_ends(market, sync, monkeypatch):
    monkeypatch.setattr("governance.guardian.simulation.FRESH_SECONDS", 0)
    market.queue(market.executor.call("transfer", STRANGER, USDG))
    sync()
    refresh_simulations(market.node, entries())
    assert not entry(1).simulation.refusal
    market.force(market.usdg.call("transfer", market.poster, market.balance(market.executor.address)))
    market.skip(2 * HOUR)
    sync()
    refresh_simulations(market.node, entries())
    assert "own call fails" in entry(1).simulation.refusal
    market.veto(1)
    sync()
    refresh_simulations(market.node, entries())
    assert not Simulation.objects.exists()


@on_the_old_release
def test_a_long_pause_refunds_exactly_the_tasks_that_it_names(market, sync):
    contested, accepted, doubted, waiting = (market.delivered() for _ in range(4))
    for task, yes in ((contested, False), (accepted, True), (doubted, True)):
        market.grade(task, yes)
    market.skip(HOUR)
    market.dispute(contested)
    market.dispute(doubted)
    market.pause()
    sync()
    named = [task.number for task in pause.at_risk(1).soonest]
    for task in (contested, accepted, doubted, waiting):
        market.finalize(task)
    assert named == [waiting, contested]
    assert {task for task in range(1, 5) if market.task(task)["status"] == 7} == set(named)


def test_a_lookalike_of_a_worker_leads_the_desk_however_many_changes_come_before_it(market, sync, client):
    market.configure(operated=False)
    market.force(market.board.call("setWorkerAllowed", market.worker, True))
    for bps in range(100, 132):
        market.queue(fee(market, bps))
    twin = market.worker[:12] + ("1" if market.worker[12] == "0" else "0") + market.worker[13:]
    put_in_force(market, naming(twin))
    last = market.queue(market.executor.call("transfer", twin, USDG))
    sync()
    assert "looks like an allowed worker" in flags(last)["lookalike-address"]
    assert f"Change {last} is suspicious" in client.get("/guardian/").text


def test_flagging_many_changes_costs_no_more_queries_than_flagging_one(market, sync):
    def queries_after_paying(payees):
        for payee in payees:
            market.queue(market.executor.call("transfer", f"0x{payee:02x}{'7b' * 19}", USDG))
        sync()
        with CaptureQueriesContext(connection) as queries:
            assert all("new-address" in [flag.code for flag in each.flags] for each in entries())
        return len(queries)

    assert queries_after_paying([1]) == queries_after_paying(range(2, 8))


def test_without_a_record_a_change_that_ran_since_the_decision_is_flagged(market, sync):
    waiting = market.queue(fee(market, 200))
    market.execute(ran := market.queue(fee(market, 100)))
    market.skip(60)
    later = market.queue(fee(market, 150))
    sync()
    assert flags(waiting)["settings-moved"] == f"Change {ran} has set the same settings since."
    assert "settings-moved" not in flags(later)
