"""What BrainChain's live brain publishes, on a real chain, through `follow`'s loops and the command."""

import json
import time
from contextlib import suppress

import pytest
from django.core.management import call_command
from eth_abi import encode

from decisions.keccak import keccak_hex
from decisions.questions.work import grade_question
from governance.audit import published
from governance.audit.facts import outside_subjects
from governance.chain.signing import RawCall
from governance.chain.units import HOUR, checksum
from governance.models import Alert, Checklist, Decision, Download
from portal.management.base import NegativeResult
from tests.support import market as markets
from tests.support.dishonest import BRIEF
from tests.support.records import record_of

MATCH, WITHHELD, UNVERIFIED = ("match",), ("withheld",), ("unverified",)
PAID_SUBJECT = next(iter(outside_subjects(7)))


def outside_grade(script, number=7):
    return json.loads(record_of(grade_question(BRIEF, "13"), script, number).payload)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        # A mismatch or an outage sets the exit code, and the report is printed all the same.
        with suppress(NegativeResult):
            call_command("verify", *map(str, arguments))
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in arguments else output

    return run


@pytest.fixture
def everywhere(verified, command):
    """Each decision's verdict and failures, on which the loop, `verify --all` and `verify ID` must agree."""

    def outcome(report):
        return (report["verdict"], *(each["name"] for each in report["checks"] if each["status"] == "fail"))

    def run():
        found = verified()
        assert {each["id"]: outcome(each) for each in command("--all", "--json")["decisions"]} == found
        assert {number: outcome(command(number, "--json")) for number in found} == found
        return found

    return run


def test_early_grades_match_and_raise_no_alert(other, market, everywhere):
    task = other.delivered()
    record = outside_grade(None, task) | {"confidence": 0.77}
    for name in ("scoreConfidence", "jevPaid", "passFrom"):
        del record[name]
    grade = other.serve(record, market.contracts.task_subject(task))
    market.send(market.board.call("grade", task, grade), market.brain)
    assert set(everywhere().values()) == {MATCH}
    assert not Alert.objects.exists()


def test_outside_work_is_withheld_by_the_threshold_of_its_block_and_not_fetched_again(
    other, market, everywhere, verified
):
    config = market.read(market.board.call("config"))
    rejected = other.serve(outside_grade("0"), PAID_SUBJECT, withheld=True)
    sure = other.serve(outside_grade([0.1, 0.1, 0.8]), PAID_SUBJECT, withheld=True)
    market.force(
        market.board.call("setConfig", config | {"gradeThresholdBps": 8_500, "ruleThresholdBps": 9_000})
    )
    unsure = other.serve(outside_grade([0.1, 0.09, 0.81]), PAID_SUBJECT, withheld=True)
    unsure_path = other.path
    assert everywhere() == {rejected: WITHHELD, sure: ("mismatch", "withholding"), unsure: WITHHELD}

    other.site.requests.clear()
    assert verified(impatient=True) == {
        rejected: WITHHELD,
        sure: ("mismatch", "withholding"),
        unsure: WITHHELD,
    }
    assert len(other.site.requests) == 1
    assert unsure_path not in other.site.requests


def test_a_grade_that_names_another_outside_id_is_a_mismatch(other, everywhere):
    honest, lie = (other.serve(outside_grade(None, number), PAID_SUBJECT) for number in (7, 8))
    assert everywhere() == {honest: MATCH, lie: ("mismatch", "subject")}


def test_an_honest_keep_matches_whatever_it_is_aimed_at_and_a_false_one_does_not(other, market, everywhere):
    def keep(target, signature, values, shown):
        name, _, types = signature[:-1].partition("(")
        data = bytes.fromhex(keccak_hex(signature.encode())[2:10]) + encode(types.split(","), values)
        return other.keep(
            RawCall(target, data), {"target": checksum(target), "function": name, "args": shown}
        )

    token, admin = market.usdg.address, checksum(market.admin)
    honest = [
        keep(token, "transfer(address,uint256)", [admin, 5], [admin, "5"]),
        keep(market.log.address, "allowApp(bytes32,bool)", [bytes(32), True], ["0x" + "00" * 32, True]),
        keep(market.board.address, "setSomethingNew(uint8)", [1], [1]),
    ]
    lie = keep(token, "transfer(address,uint256)", [admin, 5], [admin, "5000000"])
    assert everywhere() == dict.fromkeys(honest, MATCH) | {lie: ("mismatch", "change")}


def test_the_unverified_are_counted_by_cause_and_exams_and_lost_records_are_left_alone(
    other, market, verified, command, client, monkeypatch
):
    def unserved(status, number):
        decision = other.serve(outside_grade(None, number), next(iter(outside_subjects(number))))
        other.site.statuses[other.path] = status
        return decision

    lost = unserved(404, 1)
    market.skip(100)
    monkeypatch.setitem(published.LOST_BEFORE, market.network.chain_id, market.now() - 50)
    exam, _, absent, down = unserved(403, 2), unserved(403, 3), unserved(404, 4), unserved(503, 5)
    assert set(verified().values()) == {UNVERIFIED}

    causes = {"exam": 2, "lost": 1, "not-found": 1, "record": 1}
    assert (
        client.get("/api/v1/status/").json()["unverified"]
        == command("--all", "--json")["unverified"]
        == causes
    )
    assert "2 unverified: An exam's record" in command("--all")
    assert "known to be lost" in client.get("/status/").text
    assert "known to have lost" in command(lost)
    assert "exam" in client.get(f"/decisions/{exam}/").text.partition('id="verification"')[2]

    waits = {
        n: Download.objects.get(row=Decision.find(1, n).id).due_at - time.time()
        for n in (lost, exam, absent, down)
    }
    assert max(waits[absent], waits[down]) < HOUR / 2 < waits[exam] < 2 * HOUR < 10**9 < waits[lost]
    assert not Alert.objects.exists()

    other.site.statuses.clear()
    assert verified(impatient=True)[exam] == MATCH


@pytest.mark.parametrize(("status", "outcome", "cause"), [(404, MATCH, ""), (503, UNVERIFIED, "brief")])
def test_a_brief_that_is_gone_is_skipped_and_one_that_is_down_is_waited_for(
    other, market, everywhere, status, outcome, cause
):
    other.site.statuses["/brief"] = status
    task = market.post(json.dumps(markets.BRIEF).encode(), uri=f"{other.site.url}/brief")
    other.hire(task)
    market.submit(task)
    other.grade(task)
    assert set(everywhere().values()) == {outcome}
    assert set(Checklist.objects.values_list("cause", flat=True)) == {cause}
