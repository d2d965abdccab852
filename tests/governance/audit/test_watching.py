import json
import threading
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.db.backends.signals import connection_created

from decisions.keccak import keccak_hex
from decisions.questions.work import grade_question
from governance.archive.results import visible_result
from governance.audit.auditor import Auditor
from governance.audit.checks import LAG, verify
from governance.audit.downloads import THREADS_A_KIND, Downloader
from governance.audit.facts import RecordCopy
from governance.audit.from_node import ChainReader
from governance.audit.status import current_status
from governance.chain.abi import BONDS, EXECUTOR, GATE, INTERFACES, STAKING
from governance.chain.identifiers import word
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.mirror.follower import Follower
from governance.models import (
    Alert,
    Change,
    Checklist,
    Constitution,
    Decision,
    Download,
    Record,
    Task,
)
from tests.support import market as markets
from tests.support.dishonest import BRIEF, Site
from tests.support.market import on_the_old_release
from tests.support.product import wait_for
from tests.support.proxy import fails
from tests.support.records import HOUSE_OFFERS

MATCH, WITHHELD, UNVERIFIED = ("match",), ("withheld",), ("unverified",)


def statuses(number):
    return {
        check.name: check.status for check in Checklist.objects.get(pk=Decision.find(1, number).id).checks
    }


@pytest.mark.slow
def test_four_kinds_of_lie_are_each_caught_by_their_own_check_and_alert_once(other, verified):
    verified()
    lies = other.lie_in_four_ways()
    verified()
    found = verified(impatient=True)

    assert {number: found.pop(number) for number in lies} == {
        n: ("mismatch", name) for n, name in lies.items()
    }
    assert set(found.values()) == {MATCH}
    assert sorted(Alert.objects.values_list("title", flat=True)) == [
        f"Decision {number} failed verification" for number in lies
    ]
    assert not Record.objects.filter(body__isnull=False, pk=Decision.find(1, min(lies)).payload_hash).exists()


@pytest.mark.slow
def test_lies_in_the_history_share_one_alert_and_a_new_lie_has_its_own(other, verified):
    lies = other.lie_in_four_ways()
    verified()
    verified(impatient=True)
    (alert,) = Alert.objects.all()
    assert (alert.title, alert.severity) == ("4 earlier decisions failed verification", "critical")
    assert all(f"Decision {number}: " in alert.body for number in lies)

    lie = other.grade(other.delivered("14"), result="13")
    verified()
    assert [each.title for each in Alert.objects.exclude(pk=alert.pk)] == [
        f"Decision {lie} failed verification"
    ]


def test_the_command_finds_the_same_lies_with_no_database(other, capsys):
    lies = other.lie_in_four_ways()
    with pytest.raises(CommandError) as refusal:
        call_command("verify", "--all", "--json")
    report = json.loads(capsys.readouterr().out)
    failed = {d["id"]: c["name"] for d in report["decisions"] for c in d["checks"] if c["status"] == "fail"}
    assert (refusal.value.returncode, report["verdict"], failed) == (1, "mismatch", lies)

    with pytest.raises(CommandError, match="failed a check"):
        call_command("verify", "--all", "--set", "")

    call_command("verify", " #1", "--set", other.market.contracts.release)
    assert capsys.readouterr().out.endswith("verdict: match\n")
    for arguments in (["99"], ["one"], ["1", "--all"], ["1", "--set", "2.9"], []):
        with pytest.raises(CommandError) as refusal:
            call_command("verify", *arguments)
        assert refusal.value.returncode == 2


@pytest.mark.parametrize(
    ("lie", "failed"),
    [
        ({"brief": replace(BRIEF, text="Say anything.")}, ("brief",)),
        ({"brief": replace(BRIEF, levels=BRIEF.levels[::-1])}, ("levels",)),
        ({"edit": {"subject": "2"}}, ("subject",)),
        ({"edit": {"asked": {"subject": word(1), "stage": "grade"}}}, ("question",)),
    ],
)
def test_a_grade_of_something_else_is_a_mismatch(other, verified, lie, failed):
    grade = other.grade(other.delivered(), **lie)
    assert verified()[grade] == ("mismatch", *failed)


def test_a_chain_that_holds_another_answer_confidence_or_evidence_is_a_mismatch(other, market, verified):
    task = other.delivered()
    recorded = other.publish(grade_question(BRIEF, "13"), task)
    grade = market.grade(
        task, False, **recorded | {"confidence": 8_000, "uri": f"{recorded['uri']}#evidence=0x1"}
    )
    assert verified()[grade] == ("mismatch", "evidence", "answer", "confidence")


def test_a_notice_at_the_address_that_a_brain_has_left_is_no_mismatch(other, market, verified):
    task = other.delivered()
    recorded = other.publish(grade_question(BRIEF, "13"), task)
    left = other.site.put("/old/record.json", b"<h1>We have moved</h1>")
    grade = market.grade(task, **recorded | {"uri": left})
    assert verified()[grade] == MATCH


def test_withheld_work_is_fetched_and_checked_once_it_is_public(other, market, verified):
    task = other.delivered(uri=other.site.put("/work.txt", b"13"))
    grade = other.grade(task, False)
    other.withhold()
    assert verified()[grade] == WITHHELD
    assert Record.objects.filter(withheld=True).count() == 1
    assert "/work.txt" not in other.site.requests

    other.site.put(other.path, other.body)
    market.dispute(task)
    market.rule(task, True)
    market.finalize(task)
    assert verified()[grade] == MATCH
    assert not Record.objects.filter(withheld=True).exists()
    assert visible_result(Task.objects.get()) == "13"


def test_a_brain_may_lag_but_not_go_on_withholding_public_work(other, market, verified):
    grade = other.grade(other.delivered())
    other.withhold()
    assert verified()[grade] == WITHHELD
    market.skip(LAG + 5)
    assert verified(impatient=True)[grade] == ("mismatch", "withholding")


def test_an_outage_is_neither_a_match_nor_a_mismatch_and_is_tried_again(other, proxy, verified):
    grade = other.grade(other.delivered())
    del other.site.pages[other.path]
    proxy.on("eth_call", fails())
    assert verified()[grade] == UNVERIFIED
    asked = len(other.site.requests)
    assert (verified()[grade], len(other.site.requests)) == (UNVERIFIED, asked)

    other.site.put(other.path, other.body)
    assert verified(impatient=True)[grade] == UNVERIFIED
    assert current_status().unverified == {"node": 2}
    proxy.off("eth_call")
    assert verified(impatient=True)[grade] == MATCH
    assert not Alert.objects.exists()
    assert not Download.objects.exists()


def test_another_brains_offers_are_only_noted(other, market, verified):
    honest = other.hire(market.post())
    padded = other.hire(market.post(), [replace(HOUSE_OFFERS[0], accepted=9), *HOUSE_OFFERS[1:3]])
    assert set(verified().values()) == {MATCH}
    assert [(statuses(n)["offers"], statuses(n)["track records"]) for n in (honest, padded)] == [
        ("pass", "pass"),
        ("note", "note"),
    ]


@on_the_old_release
def test_constitutions_are_collected_and_absurd_ones_left_out(other, market, verified, client):
    sent = [
        {"version": 3, "rules": ["Be \x00 fair \ud800."]},
        {"version": 2**52, "rules": ["x"]},
        {"rules": 7},
    ]
    for fee, constitution in enumerate([*sent, {"version": 4, "rules": ["x"] * 5_000}]):
        other.change(market.board.call("setFee", fee, market.admin), constitution=constitution)
    assert set(verified().values()) == {MATCH}
    assert list(Constitution.objects.values_list("version", flat=True)) == [3]
    pages = ["/constitution/", *(each.get_absolute_url() for each in Decision.objects.all())]
    assert {client.get(path).status_code for path in pages} == {200}


def test_junk_in_any_field_is_a_mismatch_and_never_an_error(other, market):
    other.grade(other.delivered())
    other.change(market.board.call("setFee", 100, market.admin))
    chain = ChainReader(current_network(), market.node)
    for facts in chain.facts(list(chain.decisions.values())):
        fields = json.loads(facts.copy.body)
        state = json.loads(fields["request"]["state"])
        for junk in (
            None,
            -1,
            1e300,
            "0x",
            "9" * 99,
            "\ud800",
            [[]],
            {"target": market.board.address, "rules": [1]},
        ):
            requests = [fields["request"] | {"state": json.dumps(state | {name: junk})} for name in state]
            edits = [{name: junk} for name in (*fields, "asked")] + [{"request": each} for each in requests]
            for edit in edits:
                altered = replace(facts, copy=RecordCopy(json.dumps(fields | edit).encode()))
                assert verify(altered).verdict == "mismatch"


@pytest.mark.parametrize("release", ["3.0.0", "3.3.0"])
def test_an_old_set_is_shown_verified_and_audited_from_its_events_and_counts(
    other, market, proxy, verified, client, release
):
    grade = other.grade(other.delivered())
    other.change(market.board.call("setPaused", True))
    market.veto(1)
    lacking = {"3.0.0": (STAKING, BONDS, GATE, "BRAIN"), "3.3.0": (GATE,)}[release]
    kept = {name: at for name, at in market.contracts.addresses.items() if name not in lacking}
    old = replace(market.network, sets=(replace(market.contracts, release=release, addresses=kept),))
    old.save(market.network_file)
    vetoed, old_vetoed = (
        topic for topic, each in INTERFACES[EXECUTOR].events.items() if each.name == "Vetoed"
    )

    def old_logs(params, forward):
        return [
            log | {"topics": [old_vetoed, log["topics"][1]]} if log["topics"][0] == vetoed else log
            for log in forward()
        ]

    proxy.on("eth_getLogs", old_logs)
    proxy.on("eth_call", lambda params, forward: forward()[: 2 + 3 * 64])  # shorter tuples
    follower = Follower(current_network(), Node(proxy.url))
    follower.catch_up()

    assert set(verified().values()) == {MATCH}
    assert (statuses(grade)["event"], Change.objects.get().vetoed_at is not None) == ("skip", True)
    audit = Auditor(follower).run()
    assert (audit.differences, audit.problem, audit.compared) == ([], "", 3 + (BONDS in kept))
    pages = (
        "/",
        "/tasks/1/",
        "/workers/",
        "/changes/1/",
        "/guardian/",
        "/constitution/",
        f"/decisions/{grade}/",
    )
    assert {client.get(path).status_code for path in pages} == {200}
    call_command("verify", str(grade))


@pytest.mark.slow
def test_a_host_that_hangs_delays_no_other_hosts_briefs(other, market, sync):
    raw = json.dumps(markets.BRIEF).encode()
    with Site() as slow:
        market.configure(trusted_origins=(other.site.url, slow.url))
        slow.open.clear()
        for _ in range(THREADS_A_KIND + 1):
            market.post(uri=f"{slow.url}/brief", brief_hash=keccak_hex(b"never"))
        quick = market.post(raw, uri=other.site.put("/brief", raw))
        sync()
        downloader = Downloader(current_network())
        opened = []
        connection_created.connect(note := lambda **_: opened.append(threading.current_thread().name))
        wait_for(lambda: downloader.step() == 4 and Task.find(1, quick).title == BRIEF.title)
        assert len(slow.requests) <= 4
        slow.open.set()
        wait_for(lambda: not downloader.step())
        connection_created.disconnect(note)
    assert Download.objects.filter(tries__gt=0).free().count() == THREADS_A_KIND + 1
    assert not [name for name in opened if name.startswith("download")]
