"""BrainChain's own fixtures, and variants of them, against a chain that is described by hand."""

import json
from dataclasses import replace

import pytest
from eth_abi import encode

from decisions.canonical import canonical, input_hash, payload_hash
from decisions.documents.brief import Brief
from decisions.jev.basis_points import to_bps
from decisions.keccak import keccak_hex
from decisions.records.brief_tests import seal_of
from decisions.records.publishing import MARKER, withheld_view
from decisions.records.reader import read_record
from decisions.records.verification import evidence_hashes
from governance.audit.checks import LAG, verify
from governance.audit.facts import DecisionFacts, RecordCopy, logged_form, outside_subjects
from governance.chain import abi
from governance.chain.identifiers import NO
from governance.chain.network import Contracts
from governance.models import Decision, Task
from governance.models.decisions import Kind
from governance.models.sets import row_id
from tests.support.shared import shared_path

CONTRACTS = Contracts(274663, "3.6.0", 0, {abi.BOARD: "0x" + "11" * 20})
EXACT, MISSED = "fixture-sealed-exact.json", "fixture-sealed-fields-ruling-missed.json"
PAID, FIRST_VERSION = "fixture-paid-grade-data-passed.json", "fixture-evidence-v1.json"
SEAL = '"sha256": "' + "aB" * 32 + '"'


def index():
    return {each["file"]: each for each in json.loads(shared_path("data/fixtures/index.json").read_text())}


class Fixture:
    """Edit its parts, and then ask for the outcome. The chain holds the edited record's hashes."""

    def __init__(self, name):
        parts = json.loads(shared_path(f"data/fixtures/{name}").read_text())
        self.record, self.chain, self.brief = parts["record"], parts["chain"], parts.get("brief")
        self.state = json.loads(self.record["request"]["state"])
        self.fragment = f"#evidence={self.record['evidence']}"

    def drop(self, *names):
        self.record = {name: value for name, value in self.record.items() if name not in names}
        if "evidence" in names:
            self.fragment = ""
        return self

    def add_to_brief(self, text):
        self.brief["brief"] += text
        self.state["task"]["brief"] += text

    def facts(self, *, withheld=None, **facts):
        """`withheld` holds any fields of the state that the withheld copy gains."""
        self.record["request"]["state"] = canonical(self.state).decode()
        body = canonical(self.record)
        decision = Decision(
            kind=Kind[self.record["kind"].upper()],
            subject=self.chain["subject"],
            answer=self.chain["answer"],
            confidence_bps=to_bps(self.record["confidence"]),
            input_hash=input_hash(self.record["request"]),
            payload_hash=payload_hash(body),
        )
        copy = RecordCopy(body)
        if withheld is not None:
            view = json.loads(withheld_view(body))
            view["request"]["state"] = json.dumps(json.loads(view["request"]["state"]) | withheld)
            copy = RecordCopy(canonical(view), withheld_at=LAG + 2)
        if self.brief:
            result_hash = keccak_hex(self.state["result"].encode())
            revealed_at = None if facts.get("private") else 1
            facts["task"] = Task(
                id=row_id(1, 7), house=False, result_hash=result_hash, revealed_at=revealed_at
            )
            facts["brief"] = Brief.parse(json.dumps(self.brief).encode())
        uri = f"https://brain.example/record.json{self.fragment}"
        return DecisionFacts(CONTRACTS, decision, logged_form(decision), uri, copy, None, (), **facts)

    def outcome(self, **facts):
        """The verdict, and then each check that failed."""
        found = verify(self.facts(**facts))
        return (found.verdict, *(check.name for check in found.checks if check.status == "fail"))

    def status(self, name, **facts):
        return {check.name: check.status for check in verify(self.facts(**facts)).checks}.get(name)


def test_every_fixture_has_its_published_hashes_and_verdict():
    assert index().keys() == {EXACT, MISSED, PAID, FIRST_VERSION}
    for name, entry in index().items():
        fixture, known = Fixture(name), entry["published"] | entry["computed"]
        facts = fixture.facts()
        assert (facts.decision.payload_hash, facts.decision.input_hash) == (
            known["payloadHash"],
            known["inputHash"],
        )
        assert facts.decision.confidence_bps == known["confidenceBps"]
        rebuilt = evidence_hashes(read_record(facts.copy.body), known["inputHash"])
        assert rebuilt[known["evidenceVersion"]] == known["evidence"]
        assert rebuilt[2] == known.get("evidenceIfVersion2", known["evidence"])
        assert (name, fixture.outcome(), fixture.status("evidence")) == (name, (entry["verdict"],), "pass")


def test_an_early_grade_matches_with_its_confidence_unchecked():
    early = Fixture(FIRST_VERSION)
    early.drop(
        "scoreConfidence", "panel", "second", "jevPaid", "passFrom", "versions", "payments", "evidence"
    )
    assert (early.outcome(), early.status("confidence recomputed")) == (("match",), "skip")


def test_a_ruling_may_be_withheld_only_while_its_task_is_private():
    ruling = Fixture(MISSED)
    assert ruling.outcome(withheld={}, private=True) == ("withheld",)
    assert {ruling.status(name, withheld={}, private=True) for name in ("evidence", "sealed key")} == {"pass"}
    assert ruling.outcome(withheld={}) == ("mismatch", "withholding")


def test_a_paid_grade_may_be_withheld_only_on_a_no_or_below_the_threshold():
    grade = Fixture(PAID)
    assert grade.outcome(withheld={}, grade_threshold_bps=9_250) == ("mismatch", "withholding")
    assert grade.outcome(withheld={}, grade_threshold_bps=9_251) == ("withheld",)
    grade.drop("evidence").record |= {"answer": "reject", "confidence": 1, "checks": "failed"}
    grade.state["execution"]["checks"], grade.chain["answer"] = "failed", NO
    assert grade.outcome(withheld={}, grade_threshold_bps=6_000) == ("withheld",)


def acp_subject(chain, number=7):
    return keccak_hex(encode(["string", "uint256", "uint256"], ["acp-evaluation", chain, number]))


@pytest.mark.parametrize("chain", [8453, 84532, 4663, 46630])
def test_an_acp_grade_may_always_be_withheld_and_runs_no_checks(chain):
    grade = Fixture(PAID)
    grade.chain["subject"] = acp_subject(chain)
    assert grade.outcome() == ("mismatch", "brief's checks")
    del grade.drop("evidence", "checks").state["execution"]
    assert (grade.outcome(), grade.outcome(withheld={}, grade_threshold_bps=1)) == (("match",), ("withheld",))


def test_an_outside_grade_must_name_the_id_behind_its_subject():
    real = index()[PAID]["realSubject"]
    assert outside_subjects(int(real["id"], 16))[real["subject"]] == "paid grade"
    other_id, other_chain = Fixture(PAID), Fixture(PAID)
    other_id.record["subject"], other_chain.chain["subject"] = "8", acp_subject(1)
    assert other_id.outcome() == other_chain.outcome() == ("mismatch", "subject")
    assert other_id.outcome(withheld={}) == ("mismatch", "subject", "withholding")


@pytest.mark.parametrize("level", [0, 3, 1.5, "1", None])
def test_an_outside_grade_needs_a_pass_level_above_the_lowest(level):
    grade = Fixture(PAID).drop("evidence", "passFrom")
    grade.record |= {} if level is None else {"passFrom": level}
    assert grade.outcome() == ("mismatch", "form")


def test_in_outside_work_a_key_block_is_text_and_only_a_last_block_holds_checks():
    grade = Fixture(PAID).drop("evidence")
    brief = grade.state["task"]["brief"]
    grade.state["task"]["brief"] = f'```answer key\n{{{SEAL}, "match": "exact"}}\n```\n{brief}'
    assert (grade.outcome(), grade.status("sealed key")) == (("match",), None)
    grade.state["task"]["brief"] = f"{brief}\nAnd be brief."
    assert grade.outcome() == ("mismatch", "brief's checks")


@pytest.mark.parametrize("withheld", [None, {}])
@pytest.mark.parametrize(
    "alter",
    [
        lambda record: record["versions"].update(image="0x00"),
        lambda record: record.pop("versions"),
        lambda record: record.pop("evidence"),
        lambda record: record.update(model="jev-2"),
        lambda record: record.update(payments=[{"amount": "1"}]),
        lambda record: record["second"].update(model="another"),
        lambda record: record["second"].update(requestHash="sha256:00"),
        lambda record: record["second"]["receipt"]["body"].update(served_at=1),
        lambda record: record["panel"].update(degraded={"bar": 0.9, "missing": []}),
    ],
)
def test_what_is_altered_under_the_same_evidence_is_a_mismatch(alter, withheld):
    grade = Fixture(PAID)
    alter(grade.record)
    assert grade.outcome(withheld=withheld, grade_threshold_bps=9_500) == ("mismatch", "evidence")


def test_the_evidence_leaves_out_a_shadow_and_weights_that_the_rule_does_not_use():
    grade = Fixture(PAID)
    grade.record["shadow"], grade.record["panel"]["weights"] = grade.record["second"], [1, 1]
    assert grade.status("evidence") == "pass"


def test_the_fragment_is_optional_and_of_any_case_but_can_be_nothing_else():
    grade = Fixture(PAID)
    digits = grade.record["evidence"][2:]
    statuses = {"": "pass", f"#evidence=0x{digits.upper()}": "pass", f"#0x{digits}": "fail", "#top": "fail"}
    for grade.fragment, status in (statuses | {f"#evidence=0x{digits}0": "fail"}).items():
        assert grade.status("evidence") == status
    assert grade.drop("evidence").status("evidence") == "skip"


@pytest.mark.parametrize(
    "state",
    [
        lambda text: {"data": text},
        lambda text: {"execution": {"checks": "passed", "output": text}},
        lambda text: {"execution": {"checks": "passed", "error": text}},
        *(
            lambda text, name=name: {"sources": [{name: text, "status": 200}]}
            for name in ("url", "title", "quote")
        ),
        *(
            lambda text, name=name: {"quotes": {"claims": [{name: text, "found": True}]}}
            for name in ("source", "finalUrl", "error")
        ),
        lambda text: {"quotes": {"outcome": "passed", "problem": text}},
    ],
)
def test_a_withheld_copy_must_hide_everything_that_comes_from_the_work(state):
    grade = Fixture(PAID)
    assert grade.outcome(withheld=state(MARKER), grade_threshold_bps=9_500) == ("withheld",)
    assert grade.outcome(withheld=state("SECRET"), grade_threshold_bps=9_500) == ("mismatch", "withheld copy")


@pytest.mark.parametrize(
    "change",
    [
        {"sha256": "00" * 32},
        {"match": "fields"},
        {"level": "none"},
        {"level": "tolerance"},
        {"outcome": "failed"},
        {"note": "more"},
    ],
)
def test_the_comparison_must_be_exactly_that_of_the_briefs_seal(change):
    grade = Fixture(EXACT).drop("evidence")
    grade.state["key"] |= change
    assert grade.outcome() == ("mismatch", "sealed key")


def test_a_failed_key_means_no_with_certainty_and_the_record_repeats_the_outcome():
    ruling = Fixture(MISSED).drop("evidence")
    ruling.record["confidence"] = 0.9
    assert ruling.outcome() == ("mismatch", "confidence recomputed")
    assert Fixture(EXACT).drop("evidence", "key").outcome() == ("mismatch", "sealed key")


def test_a_seal_with_no_key_is_skipped_and_a_key_with_no_seal_fails():
    grade = Fixture(EXACT).drop("evidence", "key")
    del grade.state["key"]
    assert (grade.outcome(), grade.status("sealed key")) == (("match",), "skip")

    unsealed = Fixture(FIRST_VERSION).drop("evidence")
    unsealed.record["key"] = "passed"
    assert unsealed.outcome() == ("mismatch", "key")
    unsealed.state["key"] = Fixture(EXACT).state["key"]
    assert unsealed.outcome() == ("mismatch", "sealed key")


def test_a_record_that_gives_away_the_key_fails():
    text = index()[EXACT]["published"]["keyText"]
    for leak in (text, [{"deep": text}], json.loads(text)):
        in_record, in_state = Fixture(EXACT), Fixture(EXACT).drop("evidence")
        in_record.record["usage"] = in_state.state["note"] = leak
        assert in_record.outcome() == in_state.outcome() == ("mismatch", "key secrecy")


@pytest.mark.parametrize(
    ("rest", "seals"),
    [
        ('"match": "exact"', True),
        ('"match": "fields", "tolerance": 0', True),
        ('"match": "fields", "tolerance": {"total": 0.5}', True),
        ('"match": "exact", "tolerance": 1', False),
        ('"match": "fields", "tolerance": -1', False),
        ('"match": "fields", "tolerance": {"total": true}', False),
        ('"match": "exact", "hint": "x"', False),
        ('"match": ["exact"]', False),
        ('"match"', False),
    ],
)
def test_only_a_well_formed_first_block_seals_a_key(rest, seals):
    seal = seal_of(
        f'```Answer KEY\n{{{SEAL}, {rest}}}\n```\n```answer key\n{{{SEAL}, "match": "exact"}}\n```'
    )
    assert (seal and seal.sha256) == ("ab" * 32 if seals else None)


def test_a_missing_run_fails_unless_the_record_is_older_than_runs():
    grade = Fixture(FIRST_VERSION).drop("evidence")
    grade.add_to_brief("\n```python checks\nassert f()\n```")
    assert grade.outcome() == ("mismatch", "brief's checks")
    grade.drop("jevPaid", "panel").record["confidence"] = 0.8
    assert (grade.outcome(), grade.status("brief's checks")) == (("match",), "skip")


def test_javascript_checks_bind_only_a_brain_that_runs_them():
    grade = Fixture(FIRST_VERSION).drop("evidence")
    grade.add_to_brief("\n```javascript checks\nf()\n```")
    assert (grade.outcome(), grade.drop("versions").outcome()) == (("mismatch", "brief's checks"), ("match",))


def test_a_missing_shape_fails_from_the_second_prompt_on():
    grade = Fixture(FIRST_VERSION).drop("evidence")
    grade.add_to_brief("\n```json schema\n{}\n```")
    assert (grade.outcome(), grade.status("brief's schema")) == (("match",), "skip")
    grade.record["versions"]["prompt"] = 2
    assert grade.outcome() == ("mismatch", "brief's schema")


def test_no_junk_in_a_live_record_raises():
    for name in index():
        facts = Fixture(name).facts()
        fields = json.loads(facts.copy.body)
        state = json.loads(fields["request"]["state"])
        for junk in (None, -1, "\ud800", [[]], {"level": [], "judges": [1], "prompt": "x"}):
            requests = [
                fields["request"] | {"state": json.dumps(state | {key: junk})} for key in (*state, "key")
            ]
            for edit in [{key: junk} for key in fields] + [{"request": each} for each in requests]:
                altered = replace(facts, copy=RecordCopy(json.dumps(fields | edit).encode()))
                assert verify(altered).verdict == "mismatch"
